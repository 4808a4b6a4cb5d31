// JVMTI's functions that list and change modules. The JDK makes the changes.
#include "objects/loader.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"
#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {
namespace {

constexpr const char* modules_class = "jdk/internal/module/Modules";

Handle checked_module(jobject reference) {
  require_pointers(reference);
  require(is_instance_of(jni::object_of(reference), "java/lang/Module"), JVMTI_ERROR_INVALID_MODULE);
  return jni::handle_of(reference);
}

Handle checked_mirror(jclass reference) {
  require_pointers(reference);
  checked_class(reference);
  return jni::handle_of(reference);
}

void get_all(JavaThread& thread, Environment&, jint* count, jobject** result) {
  std::vector<jobject> all;
  const auto add = [&](const Module& module) {
    if (module.object != nullptr)
      all.push_back(jni::new_local(thread, keep_alive(load_reference(module.object))));
  };
  const std::lock_guard lock(metadata_lock);
  for (const auto& group : class_groups) {
    if (group->loader == nullptr) continue;
    add(group->loader->unnamed_module);
    for (const auto& module : group->loader->modules) add(*module);
  }
  give_list(all, count, result);
}

void add_reads(JavaThread& thread, Environment&, jobject module, jobject other) {
  static constinit KnownMethod add{modules_class, "addReads", "(Ljava/lang/Module;Ljava/lang/Module;)V"};
  add.call(thread, checked_module(module), checked_module(other));
}

constexpr const char* package_change = "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V";
constinit KnownMethod add_exports{modules_class, "addExports", package_change},
    add_opens{modules_class, "addOpens", package_change};

template <const KnownMethod& change>
void change_package(JavaThread& thread, Environment&, jobject module, const char* package, jobject other) {
  const Handle from = checked_module(module), to = checked_module(other);
  const Root name(thread, new_string(thread, &checked(package)));
  try {
    change.call(thread, from, name, to);
  } catch (const JavaException&) {
    if (!is_instance_of(thread.exceptions.pending, errors::illegal_argument)) throw;
    take_pending_exception(thread);
    throw Refusal{JVMTI_ERROR_ILLEGAL_ARGUMENT};
  }
}

void add_uses(JavaThread& thread, Environment&, jobject module, jclass service) {
  static constinit KnownMethod add{modules_class, "addUses", "(Ljava/lang/Module;Ljava/lang/Class;)V"};
  add.call(thread, checked_module(module), checked_mirror(service));
}

void add_provides(JavaThread& thread, Environment&, jobject module, jclass service, jclass provider) {
  static constinit KnownMethod add{modules_class, "addProvides",
                                   "(Ljava/lang/Module;Ljava/lang/Class;Ljava/lang/Class;)V"};
  add.call(thread, checked_module(module), checked_mirror(service), checked_mirror(provider));
}

void test_modifiable(JavaThread&, Environment&, jobject module, jboolean* result) {
  checked_module(module);
  checked(result) = JNI_TRUE;
}

}  // namespace

void add_module_functions(jvmtiInterface_1_& table) {
  table.GetAllModules = entry<get_all, Phases::live>;
  table.AddModuleReads = entry<add_reads, Phases::live>;
  table.AddModuleExports = entry<change_package<add_exports>, Phases::live>;
  table.AddModuleOpens = entry<change_package<add_opens>, Phases::live>;
  table.AddModuleUses = entry<add_uses, Phases::live>;
  table.AddModuleProvides = entry<add_provides, Phases::live>;
  table.IsModifiableModule = entry<test_modifiable, Phases::live>;
}

}  // namespace fermata::vm::jvmti
