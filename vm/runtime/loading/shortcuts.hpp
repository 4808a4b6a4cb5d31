// The VM knows what some methods of the JDK do, and does that without their bytecode: as a built-in, as an
// intrinsic or routine of the compiler, or by leaving out the call of Object.<init>. This ends that for a
// method whose code is no longer the JDK's, or has a breakpoint.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// Before the method's class is published, or during a stop with no compiled code that depends on it.
void forbid_shortcuts(Method& method);

// When Reference.get runs its bytecode, reading this field must tell the collector as the built-in would.
inline bool is_referent(const Field& field) {
  return field.name == "referent" && field.holder->name == "java/lang/ref/Reference";
}

// For a new class of the boot loader that was patched, or rewritten by an agent. Compares it with the JDK's.
void forbid_shortcuts_where_changed(JavaThread& thread, Class& klass);

}  // namespace fermata::vm
