// Samples the stacks of threads that run Java or native code, wherever they are, and stops no other thread.
//
// At each period the sampler's thread sends SIGUSR2 to the threads that run Java code:
//
// - In compiled code, the handler records the whole sample. The program counter gives the bytecode, inlined
// or
//   not, and the frame's size gives the callers, which are all at calls.
// - In the interpreter or the VM's C++, the handler may not even allocate. It notes where the thread is, and
// the
//   thread completes the sample at its next poll.
//
// A thread in native code stands still as far as its Java frames go, so a handshake reads those.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::recorder {

// JVM.setMethodSamplingPeriod. The first period that is not 0 starts the thread and installs the handler.
void set_sampling_period(JavaThread& thread, int64_t type_id, int64_t milliseconds);

// At a poll of the thread itself.
void complete_execution_sample(JavaThread& thread);

}  // namespace fermata::vm::recorder
