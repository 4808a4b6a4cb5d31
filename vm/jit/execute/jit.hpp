// The compiler as the rest of the VM sees it.
#pragma once

namespace fermata::vm::jit {

// Before any class is loaded. Sets `compiler`, or warns and clears options.compile if this machine cannot run
// compiled code.
void start_compiler();

}  // namespace fermata::vm::jit
