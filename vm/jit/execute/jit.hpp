// The compiler as the rest of the VM sees it.
#pragma once

#include "frames/compiled_code.hpp"

namespace fermata::vm::jit {

// The stubs come first in the code space.
constexpr size_t stub_bytes = 4 * kib;

// Before any class is loaded. Sets `compiler`, or warns and clears options.compile if this machine cannot run
// compiled code.
void start_compiler();

// For tools, in the running state. A level is HotSpot's number for the tier. `visit` must reach no safepoint.
void for_each_valid_code(FunctionRef<void(const CompiledMethod&, int level, bool is_linked)> visit);
void for_each_task(FunctionRef<void(const Method&, int32_t entry_bci, int level, bool has_begun)> visit);
// For any address at all, in the running state. `use` runs under the compiler's lock, and must reach no
// safepoint.
void with_valid_code_at(const uint8_t* address, FunctionRef<void(const CompiledMethod&)> use);

}  // namespace fermata::vm::jit
