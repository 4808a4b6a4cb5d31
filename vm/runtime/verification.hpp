// Chooses the verifier for a class, and lets it see the class hierarchy.
#pragma once

#include "runtime/java_thread.hpp"

namespace fermata::vm {

// Throws VerifyError, or whatever loading another class throws.
void verify(JavaThread& thread, Class* klass);
// The same for a file that is to redefine the class. One that may lack stack maps passes unchecked, because
// the JDK's verifier for those sees only loaded classes.
void verify_replacement(JavaThread& thread, Class* klass, const ClassFile& file);

}  // namespace fermata::vm
