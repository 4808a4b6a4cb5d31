// Has threads and the compiler do what it takes for the events that agents want, and no more.
#pragma once

#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {

// After a change in who wants those events.
void update_modes(JavaThread& thread, EventSet changed);

// Traces the threads that need it now, and no others. See interpreter/tracing.hpp.
void update_tracing(JavaThread& thread);
// When the thread begins to run as this java.lang.Thread.
void adopt_tracing(JavaThread& thread, Ref object);

// Turns on for good something that compiled code has left out, and discards all of that. For the native
// state, and before the VM starts.
void turn_on(std::atomic<bool>& mode);
// The same in the running state.
void turn_on(JavaThread& thread, std::atomic<bool>& mode);

}  // namespace fermata::vm::jvmti
