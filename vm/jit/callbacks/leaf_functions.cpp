#include "jit/callbacks/leaf_functions.hpp"

#include <charconv>

#include "jit/callbacks/byte_runs.hpp"

namespace fermata::vm::jit {

[[gnu::target("avx2"), gnu::flatten]] void copy_elements(Object* from, size_t from_offset, Object* to,
                                                         size_t to_offset, size_t size) noexcept {
  move_bytes(to->elements<char>() + to_offset, from->elements<char>() + from_offset, size);
}

[[gnu::flatten]] void write_in_decimal(Object* to, size_t offset, size_t size, int64_t number) noexcept {
  char* const first = to->elements<char>() + offset;
  [[maybe_unused]] const std::to_chars_result result = std::to_chars(first, first + size, number);
  FERMATA_VM_ASSERT(result.ec == std::errc() && result.ptr == first + size);
}

[[gnu::target("avx2"), gnu::flatten]] int32_t have_equal_elements(Object* one, Object* other,
                                                                  size_t size) noexcept {
  return are_equal_bytes(one->elements<char>(), other->elements<char>(), size) ? 1 : 0;
}

}  // namespace fermata::vm::jit
