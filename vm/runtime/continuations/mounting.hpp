// The ways on and off a carrier: running a continuation, yielding, and unmounting for a monitor.
#pragma once

#include "runtime/continuations/freeze.hpp"

namespace fermata::vm {

class InflatedMonitor;

// One turn of a continuation. It lies in the C++ frame of Continuation.enterSpecial, whose native frame is
// the top one:
//
//   Turn turn(thread, is_virtual_thread);
//   if (__builtin_setjmp(turn.yield_target()) == 0) turn.run();
//
// A yield jumps there, after which the processor mispredicts every return. So the fewer C++ frames lie below,
// the better. Unlike the C library's setjmp, the built-in one saves three words and calls nothing.
class Turn {
 public:
  [[nodiscard]] Turn(JavaThread& thread, bool is_virtual_thread);
  ~Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  void** yield_target() { return entry_.yield_target; }
  // Returns when the continuation has ended, or must go on waiting for a monitor.
  void run();

 private:
  JavaThread& thread_;
  ContinuationEntry entry_;
};

// Continuation.doYield. Unless the continuation is pinned, only its thawed frames see this call return.
Pinned yield_continuation(JavaThread& thread);

// These implement Unmounting, of runtime/monitors/monitors.hpp.
bool unmount_to_enter(JavaThread& thread, InflatedMonitor& monitor);
void unmount_to_wait(JavaThread& thread, InflatedMonitor& monitor, int64_t milliseconds);

}  // namespace fermata::vm
