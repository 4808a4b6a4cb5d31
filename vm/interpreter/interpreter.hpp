// Runs Java methods from their translated instructions.
#pragma once

#include "objects/members.hpp"

namespace fermata::vm {

// The MethodEntry of every method with bytecode, until it is compiled.
Slot interpret(JavaThread& thread, Method* method, Slot* arguments);
// Throws only if the method cannot be translated, and leaves any other exception pending.
Slot interpret_leaving_exception(JavaThread& thread, Method* method, Slot* arguments);

// How often the compiler hears of a loop.
constexpr uint32_t rounds_per_report = 256;

// Goes on with the top frame, at its pc and with its operands ending at `top`, until the youngest frame with
// the flag returns_to_cpp has ended. A null `top` has the pending exception thrown at the pc instead. An
// exception that none of those frames handles is left pending.
Slot resume_interpreting(JavaThread& thread, Slot* top);
// The same, once the top frame has entered the monitor that it was locking, or its call has ended. The
// operands up to `top` have that monitor's object, or the call's result.
Slot resume_after_instruction(JavaThread& thread, Slot* top);

}  // namespace fermata::vm
