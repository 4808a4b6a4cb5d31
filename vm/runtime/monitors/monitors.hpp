// Java monitors.
//
// An uncontended lock lives in the object's lock word. Contention, waiting, deep recursion or a hash inflates
// it into a record with a futex, which a later stop takes away again if it is idle.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

class InflatedMonitor;

// How a virtual thread leaves its carrier instead of blocking it. Start-up fills this in, from
// runtime/continuations/mounting.hpp. Each returns only if the thread is pinned, or has entered after all,
// which the first then reports. Otherwise the thread goes on in its thawed frames, with the monitor held.
struct Unmounting {
  bool (*to_enter)(JavaThread&, InflatedMonitor&) = nullptr;
  void (*to_wait)(JavaThread&, InflatedMonitor&, int64_t milliseconds) = nullptr;
};
inline constinit Unmounting unmounting;

// `frame` is the frame that will release it, or null for JNI and the VM.
void enter_monitor(JavaThread& thread, Ref object, Frame* frame);
// False if `frame` has not entered it. Reaches no safepoint.
[[nodiscard]] bool exit_monitor(JavaThread& thread, Ref object, Frame* frame);
// For compiled frames, whose sites list what they hold. The first returns the object, which may have moved.
Object* acquire_monitor(JavaThread& thread, Ref object);
void release_monitor(Object* object);

bool holds_monitor(const JavaThread& thread, Ref object);

// These throw IllegalMonitorStateException, and the first InterruptedException. 0 waits for good.
void wait_on_monitor(JavaThread& thread, Handle object, int64_t milliseconds);
void notify_monitor(JavaThread& thread, Ref object, bool all);

class MonitorScope {
 public:
  // A null object locks nothing.
  [[nodiscard]] MonitorScope(JavaThread& thread, Ref object) : thread_(thread), object_(thread, object) {
    if (object != nullptr) enter_monitor(thread, object, nullptr);
  }
  ~MonitorScope() {
    if (!object_.is_null()) static_cast<void>(exit_monitor(thread_, object_, nullptr));
  }
  MonitorScope(const MonitorScope&) = delete;
  MonitorScope& operator=(const MonitorScope&) = delete;

 private:
  JavaThread& thread_;
  Root object_;
};

// During a stop. An ExecutionStack::lock_id, or 0.
uint32_t monitor_owner_id(Object* object);

}  // namespace fermata::vm
