// The ways on and off a carrier: running a continuation, yielding, and unmounting for a monitor.
#pragma once

#include "runtime/continuations/freeze.hpp"

namespace fermata::vm {

class InflatedMonitor;

// Continuation.enterSpecial, whose native frame is the top one. Returns when the continuation ends or yields.
void run_continuation(JavaThread& thread, bool is_virtual_thread);

// Continuation.doYield. Unless the continuation is pinned, only its thawed frames see this call return.
Pinned yield_continuation(JavaThread& thread);

// These implement Unmounting, of runtime/monitors/monitors.hpp.
bool unmount_to_enter(JavaThread& thread, InflatedMonitor& monitor);
void unmount_to_wait(JavaThread& thread, InflatedMonitor& monitor, int64_t milliseconds);

}  // namespace fermata::vm
