// JVMTI's functions about thread groups. They take no group's monitor, which a suspended thread may hold.
#include "platform/release.hpp"
#include "references/string_text.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {
namespace {

constexpr const char* group_class = "java/lang/ThreadGroup";

Handle checked_group(jthreadGroup reference) {
  require(is_instance_of(jni::object_of(reference), group_class), JVMTI_ERROR_INVALID_THREAD_GROUP);
  return jni::handle_of(reference);
}

void get_top_groups(JavaThread& thread, Environment&, jint* count, jthreadGroup** groups) {
  give_list({jni::new_local(thread, system_thread_group())}, count, groups);
}

void get_info(JavaThread& thread, Environment&, jthreadGroup reference, jvmtiThreadGroupInfo* info) {
  static constinit KnownField<Ref> parent{group_class, "parent"}, name{group_class, "name"};
  static constinit KnownField<int32_t> highest_priority{group_class, "maxPriority"};
  static constinit KnownField<bool> daemon{group_class, "daemon"};
  const Ref group = checked_group(reference), text = name.get(group);
  jvmtiThreadGroupInfo& result = checked(info);
  result = {jni::new_local(thread, parent.get(group)),
            text != nullptr ? copy_text(to_modified_utf8(text)) : nullptr, highest_priority.get(group),
            daemon.get(group)};
}

// The JDK clears the elements that it no longer uses.
void for_each_element(Ref array, FunctionRef<void(Ref)> visit) {
  for (int32_t index = 0; array != nullptr && index < array->length; ++index) {
    if (const Ref element = load_element(array, index)) visit(element);
  }
}

void get_children(JavaThread& thread, Environment&, jthreadGroup reference, jint* thread_count,
                  jthread** threads, jint* group_count, jthreadGroup** groups) {
  static constinit KnownField<Ref> subgroups{group_class, "groups"}, weak_subgroups{group_class, "weaks"};
  const Handle group = checked_group(reference);
  require_pointers(thread_count, threads, group_count, groups);
  std::vector<jobject> members, children;
  for_each_element(live_thread_objects(thread), [&](Ref each) {
    if (thread_fields::group.get(each) == group.get()) members.push_back(jni::new_local(thread, each));
  });
  const auto add_child = [&](Ref child) {
    if (child != nullptr) children.push_back(jni::new_local(thread, child));
  };
  for_each_element(subgroups.get(group), add_child);
  if (jdk_release().has_thread_holder)
    for_each_element(weak_subgroups.get(group), [&](Ref weak) { add_child(load_referent(weak)); });
  give_list(members, thread_count, threads);
  give_list(children, group_count, groups);
}

}  // namespace

void add_thread_group_functions(jvmtiInterface_1_& table) {
  table.GetTopThreadGroups = entry<get_top_groups, Phases::live>;
  table.GetThreadGroupInfo = entry<get_info, Phases::live>;
  table.GetThreadGroupChildren = entry<get_children, Phases::live>;
}

}  // namespace fermata::vm::jvmti
