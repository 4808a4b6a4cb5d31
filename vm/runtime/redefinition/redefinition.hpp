// Giving a loaded class new code.
//
// A Method keeps its address and always has the newest code, so no dispatch table, call site, method handle
// or jmethodID needs to change. Its old code moves to an obsolete copy, and so do the frames that are running
// it. The copies are freed with the rest of their definition, once no frame and no holder of the file is
// left. So nothing else may point to one: stack traces name the Method itself.
#pragma once

#include <span>

#include "objects/class.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

struct ClassChange {
  Class* klass;
  std::unique_ptr<ClassFile> file;  // Declares the same supertypes, fields and methods.
};

// Discards the code that depends on those classes, and replaces all of them in one stop, in which
// `afterwards` runs too. Takes the files, of which no two are for one class. False, with no class changed, if
// the annotations of one have needed more constants over time than an index can tell apart.
[[nodiscard]] bool replace_class_files(JavaThread& thread, std::span<ClassChange> changes,
                                       FunctionRef<void()> afterwards);

// During a stop. Each redefinition does this too.
void free_unused_definitions();

// A redefinition cannot find the frames that continuations have frozen. So those note how many there have
// been, and look for their old code when they are next used.
uint32_t redefinitions_so_far();

// An object for frozen frames to refer to. While it lives, no definition that is `made_by` this redefinition
// is freed. One such definition has a frame on this thread's stack. May allocate.
Ref keeper_of_definitions(JavaThread& thread, uint32_t made_by);

}  // namespace fermata::vm
