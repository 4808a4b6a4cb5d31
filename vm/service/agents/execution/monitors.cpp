#include "service/agents/execution/monitors.hpp"

#include <algorithm>

#include "platform/release.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "runtime/monitors/monitors.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/core/posting.hpp"
#include "service/agents/execution/stack_access.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jvmti {
namespace {

// A frame may list the monitor that its thread has given up in Object.wait, or has yet to get.
bool is_given_up(const JavaThread& owner, const Object* object) {
  return object == owner.waits.awaited_monitor || object == owner.waits.contended_monitor;
}

// Each once, with the youngest frame that has entered it, or -1 for JNI.
std::vector<jvmtiMonitorStackDepthInfo> owned_monitors(JavaThread& thread, jthread reference) {
  const Handle target = require_alive(checked_thread(thread, reference));
  Root unowned(thread);
  if (is_virtual_thread(target)) {
    const LocalScope scope(thread);
    if (const std::optional<StackPicture> picture = picture_stack(thread, target))
      unowned.set(picture->awaited);
  }
  std::vector<jvmtiMonitorStackDepthInfo> owned;
  with_stack(thread, target, [&](HeldFrame& frame) {
    std::vector<std::pair<Object*, jint>> found;
    const JavaThread* owner = frame.owner();
    const auto note = [&](Object* object, jint depth) {
      const bool is_known = std::ranges::count(found, object, &std::pair<Object*, jint>::first) != 0;
      if (!is_known && object != unowned.get() && (owner == nullptr || !is_given_up(*owner, object)))
        found.emplace_back(object, depth);
    };
    for (jint depth = 0; frame.walk(); frame.next(), ++depth)
      frame.for_each_monitor([&](Object* object) { note(object, depth); });
    if (owner != nullptr && owner->current_object == target.get()) {
      for (const HeldMonitor& held : owner->stack.held_monitors) {
        if (held.frame == nullptr) note(held.object, -1);
      }
    }
    for (const auto& [object, depth] : found)
      owned.push_back({jni::new_local(thread, keep_alive(object)), depth});
  });
  return owned;
}

void get_owned_with_depths(JavaThread& thread, Environment& environment, jthread target, jint* count,
                           jvmtiMonitorStackDepthInfo** result) {
  require_capability(capabilities_of(environment).can_get_owned_monitor_stack_depth_info);
  give_list(owned_monitors(thread, target), count, result);
}

void get_owned(JavaThread& thread, Environment& environment, jthread target, jint* count, jobject** result) {
  require_capability(capabilities_of(environment).can_get_owned_monitor_info);
  std::vector<jobject> objects;
  for (const jvmtiMonitorStackDepthInfo& each : owned_monitors(thread, target))
    objects.push_back(each.monitor);
  give_list(objects, count, result);
}

void get_contended(JavaThread& thread, Environment& environment, jthread reference, jobject* result) {
  require_capability(capabilities_of(environment).can_get_current_contended_monitor);
  require_pointers(result);
  Root object(thread);
  {
    const LocalScope scope(thread);
    const std::optional<StackPicture> picture =
        picture_stack(thread, require_alive(checked_thread(thread, reference)));
    require(picture.has_value(), JVMTI_ERROR_THREAD_NOT_ALIVE);
    const bool is_waiting = (static_cast<jint>(picture->status) & JVMTI_THREAD_STATE_IN_OBJECT_WAIT) != 0;
    if (!is_waiting || !jdk_release().tells_waiters_from_entrants) object.set(picture->awaited);
  }
  *result = jni::new_local(thread, object);
}

// During a stop.
jint times_entered(const JavaThread& owner, const Object* object) {
  jint count = 0;
  for (StackWalk frame(owner.stack); frame; frame.next())
    frame.for_each_monitor([&](const Object* each) { count += each == object ? 1 : 0; });
  for (const HeldMonitor& held : owner.stack.held_monitors)
    count += held.frame == nullptr && held.object == object ? 1 : 0;
  return count;
}

// As JVMTI has it, this knows only platform threads.
void get_usage(JavaThread& thread, Environment& environment, jobject reference, jvmtiMonitorUsage* result) {
  require_capability(capabilities_of(environment).can_get_monitor_info);
  const Root object(thread, checked_object(reference));
  jvmtiMonitorUsage& usage = checked(result) = {};
  std::vector<jthread> entrants, waiters;
  stop_the_world(thread, "GetObjectMonitorUsage", [&] {
    const uint32_t owner_id = monitor_owner_id(object.get());
    for_each_thread([&](const JavaThread& each) {
      if (each.object == nullptr || each.current_object != each.object) return;
      if (each.stack.lock_id == owner_id) {
        usage.owner = jni::new_local(thread, each.object);
        usage.entry_count = std::max(times_entered(each, object.get()), 1);
      } else if (is_given_up(each, object.get())) {
        const bool is_waiting = each.waits.contended_monitor == nullptr &&
                                thread_fields::status.get(each.object) != ThreadStatus::blocked;
        if (is_waiting) waiters.push_back(jni::new_local(thread, each.object));
        if (!is_waiting || !jdk_release().tells_waiters_from_entrants)
          entrants.push_back(jni::new_local(thread, each.object));
      }
    });
  });
  give_list(entrants, &usage.waiter_count, &usage.waiters);
  give_list(waiters, &usage.notify_waiter_count, &usage.notify_waiters);
}

void report_contention(JavaThread& thread, Handle object, bool has_entered) {
  if (has_entered) {
    post_from_thread<&jvmtiEventCallbacks::MonitorContendedEntered>(
        thread, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, object);
  } else {
    post_from_thread<&jvmtiEventCallbacks::MonitorContendedEnter>(thread, JVMTI_EVENT_MONITOR_CONTENDED_ENTER,
                                                                  object);
  }
}

}  // namespace

void add_monitor_hooks() {
  events.monitor_contended = report_contention;
  events.monitor_waiting = [](JavaThread& thread, Handle object, int64_t milliseconds) {
    post_from_thread<&jvmtiEventCallbacks::MonitorWait>(thread, JVMTI_EVENT_MONITOR_WAIT, object,
                                                        jlong{milliseconds});
  };
  events.monitor_waited = [](JavaThread& thread, Handle object, bool has_timed_out) {
    post_from_thread<&jvmtiEventCallbacks::MonitorWaited>(thread, JVMTI_EVENT_MONITOR_WAITED, object,
                                                          jboolean{has_timed_out});
  };
}

void add_monitor_functions(jvmtiInterface_1_& table) {
  table.GetOwnedMonitorInfo = entry<get_owned, Phases::live>;
  table.GetOwnedMonitorStackDepthInfo = entry<get_owned_with_depths, Phases::live>;
  table.GetCurrentContendedMonitor = entry<get_contended, Phases::live>;
  table.GetObjectMonitorUsage = entry<get_usage, Phases::live>;
}

}  // namespace fermata::vm::jvmti
