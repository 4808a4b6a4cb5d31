// Resolves the constant that an instruction names, and rewrites the instruction to use the result.
#pragma once

#include "interpreter/operations.hpp"
#include "threads/frame.hpp"

namespace fermata::vm {

// From this version of class files on, only initializers may assign final fields.
constexpr uint16_t first_version_with_strict_finals = 53;

// For the unresolved instruction in progress in the top frame, whose operands end at `top`. Returns the
// operation to run now. The instruction stays unresolved for as long as this thread is still initializing
// its class, because other threads must wait for that.
Operation quicken(JavaThread& thread, Slot* top);

}  // namespace fermata::vm
