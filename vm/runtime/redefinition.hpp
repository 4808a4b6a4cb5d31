// Giving a loaded class new code.
//
// A Method keeps its address and always has the newest code, so no dispatch table, call site, method handle
// or jmethodID needs to change. Its old code moves to an obsolete copy, and so do the frames that are running
// it.
#pragma once

#include <span>

#include "objects/class.hpp"

namespace fermata::vm {

struct ClassChange {
  Class* klass;
  std::unique_ptr<ClassFile> file;  // Declares the same supertypes, fields and methods.
};

// During a stop, within Compiler::without_compiled_code. Takes the files.
void replace_class_files(std::span<ClassChange> changes);

// How many such stops there have been.
inline constinit uint32_t redefinition_count = 0;

// The method, or the copy of it that has the code which it had when the count was `count`.
Method* method_as_of(Method* method, uint32_t count);

}  // namespace fermata::vm
