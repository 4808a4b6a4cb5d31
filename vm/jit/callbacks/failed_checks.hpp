// The exceptions for the checks of instructions, with the message and the stack trace that the interpreter
// would give them. Each is a RuntimeFunction that returns its exception, for compiled code to throw.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::jit {

Slot describe_null_use(JavaThread& thread, const Slot* nothing);
Slot describe_zero_divisor(JavaThread& thread, const Slot* nothing);
Slot describe_bad_index(JavaThread& thread, const Slot* array_and_index);
Slot describe_bad_cast(JavaThread& thread, const Slot* object_and_class);
Slot describe_bad_store(JavaThread& thread, const Slot* object_alone);
Slot describe_negative_length(JavaThread& thread, const Slot* length_alone);

}  // namespace fermata::vm::jit
