// Which C function a native method runs: the one that is registered for it, or else one found by name.
//
// An agent may wrap a native method: it gives the method a prefix, and adds an ordinary one under the old
// name. C code knows only the old name. See SetNativeMethodPrefix in the JVMTI specification.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::jni {

// By name. Throws UnsatisfiedLinkError.
void* find_function(JavaThread& thread, const Method& method);

// What the VM would run for a native method of the JDK, had no agent wrapped it. Null for any other method.
MethodEntry find_wrapped_builtin(const Method& method);

}  // namespace fermata::vm::jni
