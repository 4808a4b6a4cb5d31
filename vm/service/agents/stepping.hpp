// Single steps and breakpoints. While there are any, the interpreter dispatches through its safepoint table
// and reports each instruction. Compiled code cannot, so a stepping thread runs none, and a method with a
// breakpoint is neither compiled nor inlined.
#pragma once

#include "service/agents/environment.hpp"

namespace fermata::vm::jvmti {

// After a change in who wants single steps.
void update_stepping(JavaThread& thread);
// When the thread begins to run as this java.lang.Thread.
void adopt_stepping(JavaThread& thread, Ref object);

// Makes the change in a stop, after which no code that was compiled before it runs. That stop also leaves no
// thread in the middle of a fused operation, or with the old dispatch table.
void change_without_compiled_code(JavaThread& thread, const char* stop_name, FunctionRef<void()> change);

// Before the instruction at which the thread's top frame stands.
void report_step(JavaThread& thread);

// In the running state, or during a stop.
void clear_breakpoints_of(const Environment& environment);
void clear_breakpoints_in(const Class& klass);

}  // namespace fermata::vm::jvmti
