// What compiled code calls by the C convention, through Op::call_function. None reaches a safepoint, so the
// caller bounds their work. A size is at most bulk_chunk_size, and an offset counts bytes from the first
// element.
#pragma once

#include "objects/object.hpp"

namespace fermata::vm::jit {

// The ranges may overlap.
void copy_elements(Object* from, size_t from_offset, Object* to, size_t to_offset, size_t size) noexcept;
// `size` is exactly that of the digits and the sign.
void write_in_decimal(Object* to, size_t offset, size_t size, int64_t number) noexcept;
// 1 if the first `size` bytes are the same, or else 0.
int32_t have_equal_elements(Object* one, Object* other, size_t size) noexcept;

}  // namespace fermata::vm::jit
