// The frames that do not count as callers, for methods that ask who has called them.
#pragma once

#include "objects/class.hpp"
#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm {

constexpr std::string_view method_accessor = "jdk/internal/reflect/MethodAccessorImpl";

// Reflection and method handles call on behalf of the frame below them.
inline bool only_forwards(const Method& method) {
  return method.linker != Linker::none || method.has_annotation(vm_annotation::compiled_lambda_form) ||
         (method.name == "invoke" && is_subclass_of(method.holder, "java/lang/reflect/Method")) ||
         is_subclass_of(method.holder, method_accessor);
}

}  // namespace fermata::vm
