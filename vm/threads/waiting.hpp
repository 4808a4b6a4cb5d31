// Sleeping, parking and interrupting.
#pragma once

#include "threads/handles.hpp"
#include "threads/thread_fields.hpp"

namespace fermata::vm {

// Ends early if the thread is interrupted, and leaves the flag set.
void sleep_thread(JavaThread& thread, int64_t count, int64_t unit_nanoseconds);
// As Unsafe.park: nanoseconds from now, with 0 for ever, or milliseconds since the epoch.
void park_thread(JavaThread& thread, bool is_absolute, int64_t time);
// Each takes a java.lang.Thread, which may be null and need not be alive.
void unpark_thread(JavaThread& thread, Ref object);
void wake_interrupted_thread(Ref object);

void yield_thread(JavaThread& thread);

bool is_interrupted(const JavaThread& thread);
// Clears the flag.
bool take_interrupt(JavaThread& thread);

// Shows a status other than runnable, and counts the time until its end. The caller is the thread itself or,
// for a waiter that it notifies, the monitor's owner.
void begin_status(JavaThread& thread, ThreadStatus status);
void end_status(JavaThread& thread, ThreadStatus status);
// ThreadInfo.getWaitedCount includes a wait, sleep or park that is over before it begins.
void count_instant_wait(JavaThread& thread);

class StatusScope {
 public:
  [[nodiscard]] StatusScope(JavaThread& thread, ThreadStatus status) : thread_(thread), status_(status) {
    begin_status(thread, status);
  }
  ~StatusScope() { end_status(thread_, status_); }
  StatusScope(const StatusScope&) = delete;
  StatusScope& operator=(const StatusScope&) = delete;

 private:
  JavaThread& thread_;
  ThreadStatus status_;
};

}  // namespace fermata::vm
