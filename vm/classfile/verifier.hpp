// Verifies bytecode by type checking against its StackMapTable (JVMS 4.9, 4.10.1).
#pragma once

#include <string_view>

#include "classfile/class_file.hpp"

namespace fermata::vm {

// The classes around the one being verified. Its exceptions pass through the verifier, which adds its
// own position to the message of a ClassFileError.
class ClassHierarchy {
 public:
  // The implementer's own pointer to a loaded class. Equal handles mean the same class.
  using Handle = const void*;

  virtual ~ClassHierarchy() = default;

  // The class being verified. Its superclasses are loaded.
  virtual Handle current() = 0;
  // Loads through the current class's loader, without linking, or throws. Called at most once for a name,
  // and never for an array or for the current class's own name.
  virtual Handle load(std::string_view internal_name) = 0;
  virtual Handle superclass(Handle loaded) = 0;  // Null for java.lang.Object.
  virtual const ClassFile& file_of(Handle loaded) = 0;
  // Whether `loaded` has the current class's loader and package name.
  virtual bool is_in_current_package(Handle loaded) = 0;
};

// For versions 50 and later. Throws ClassFileError: a VerifyError, or a ClassFormatError for a malformed
// StackMapTable, exception table or local variable table. At version 50 either calls for the old verifier.
//
// Classes are loaded only when names alone cannot settle a question, so a program may lack classes that
// it mentions but does not use.
void verify_class(const ClassFile& file, ClassHierarchy& hierarchy);

}  // namespace fermata::vm
