// What the interpreter does for a debugger. A thread is *traced* while agents want its steps or its methods'
// entries and exits, or a frame of it is to leave early. It then runs no compiled code, and the shared
// dispatch table sends it here before each cell. Other threads come here only for a watched instruction.
//
// To drop a frame and repeat its call, the frame returns as usual, through whatever lies between it and its
// caller. Before the caller's next instruction, it is moved back to the call and gets the arguments again.
#pragma once

#include "interpreter/operations.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

// How the interpreter goes on, at the top frame's pc.
struct Step {
  Operation operation;  // Never a fused one.
  Slot* top;
};

// Polls, and tells agents of the top frame's instruction. Throws any asynchronous exception.
Step trace_instruction(JavaThread& thread, Slot* top);

// Calls a native method, between the events for its entry and its exit.
Slot call_traced(JavaThread& thread, MethodEntry entry, Method* method, Slot* arguments);

// Before the top frame ends, if it has the flag reports_exit. Clears the flag.
void report_exit(JavaThread& thread, bool is_dropped = false);

// For `unwind`, which has come to the top frame. True if that is to leave early, which ends the exception.
bool trace_exception(JavaThread& thread, bool may_be_its_throw);
// That frame has a handler, and is at it.
void trace_catch(JavaThread& thread);

}  // namespace fermata::vm
