// Sleeping, parking and interrupting.
#pragma once

#include "runtime/threads.hpp"

namespace fermata::vm {

// Throws InterruptedException.
void sleep_thread(JavaThread& thread, int64_t milliseconds);
// As Unsafe.park: nanoseconds from now, with 0 for ever, or milliseconds since the epoch.
void park_thread(JavaThread& thread, bool is_absolute, int64_t time);
// Each takes a java.lang.Thread, which may be null and need not be alive.
void unpark_thread(JavaThread& thread, Ref object);
void wake_interrupted_thread(Ref object);

void yield_thread(JavaThread& thread);
// Until the condition holds, the thread is interrupted or the deadline passes. Leaves the interrupt flag.
void await_interruptibly(JavaThread& thread, int64_t deadline, const std::atomic<bool>& condition);

// Clears the flag.
bool take_interrupt(JavaThread& thread);

// Shows a status other than runnable, and counts the time.
class StatusScope {
 public:
  [[nodiscard]] StatusScope(JavaThread& thread, ThreadStatus status);
  ~StatusScope();
  StatusScope(const StatusScope&) = delete;
  StatusScope& operator=(const StatusScope&) = delete;

 private:
  JavaThread& thread_;
  WaitStatistics& statistics_;
  int64_t start_;
};

}  // namespace fermata::vm
