// Chooses the verifier for a class, and lets it see the class hierarchy.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// Throws VerifyError, or whatever loading another class throws.
void verify(JavaThread& thread, Class* klass);
// The same for a file that is to redefine the class.
void verify(JavaThread& thread, Class* klass, const ClassFile& file);

}  // namespace fermata::vm
