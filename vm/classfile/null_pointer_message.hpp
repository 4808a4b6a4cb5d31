// The helpful NullPointerException messages of JEP 358: what failed, and which expression was null.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "classfile/class_file.hpp"

namespace fermata::vm {

// In modified UTF-8. Nullopt if the instruction at `bci` dereferences nothing, as when the program
// constructed the exception itself. `code` is the method's verified code, or its form without subroutines.
// Hidden and native frames get no message either, which is for the caller to see to.
std::optional<std::string> describe_null_pointer(const ConstantPool& constants, const MethodInfo& method,
                                                 const Code& code, uint32_t bci);

}  // namespace fermata::vm
