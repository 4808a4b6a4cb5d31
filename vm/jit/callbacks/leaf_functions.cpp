#include "jit/callbacks/leaf_functions.hpp"

#include "jit/callbacks/byte_runs.hpp"

namespace fermata::vm::jit {

[[gnu::target("avx2"), gnu::flatten]] void copy_elements(Object* from, size_t from_offset, Object* to,
                                                         size_t to_offset, size_t size) noexcept {
  move_bytes(to->elements<char>() + to_offset, from->elements<char>() + from_offset, size);
}

[[gnu::target("avx2"), gnu::flatten]] int32_t have_equal_elements(Object* one, Object* other,
                                                                  size_t size) noexcept {
  return are_equal_bytes(one->elements<char>(), other->elements<char>(), size) ? 1 : 0;
}

}  // namespace fermata::vm::jit
