// Faults that compiled code takes on purpose: trapping polls, and accesses to a truncated file.
#pragma once

namespace fermata::vm::jit {

// After the library's and the VM's other handlers, to which these pass all other faults.
void install_fault_handlers();

}  // namespace fermata::vm::jit
