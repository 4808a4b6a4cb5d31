#include "heap/barrier.hpp"

#include <algorithm>
#include <cstring>

namespace fermata::vm {

namespace {

void copy_one(Object** to, Object* const* from) {
  __atomic_store_n(to, load_reference(from), __ATOMIC_RELAXED);
}

// The processor may split a vector access, but only between its aligned elements.
void copy_four(Object** to, Object* const* from) {
  std::array<Object*, 4> elements;
  std::memcpy(&elements, from, sizeof elements);
  std::memcpy(to, &elements, sizeof elements);
  asm("");  // Or the compiler may make a memmove of the loop.
}

}  // namespace

uintptr_t cards::biased_table = 0;
bool is_marking = false;

void copy_references(Object** to, Object* const* from, size_t count) {
  if (count == 0) return;
  if (is_marking) [[unlikely]] {
    for (size_t index = 0; index < count; ++index) remember_for_marking(load_reference(to + index));
  }
  // Another thread may read any element at any time, and memmove does not promise to tear none. The fence
  // pairs with load_reference.
  std::atomic_thread_fence(std::memory_order_release);
  if (to < from || to >= from + count) {
    size_t index = 0;
    for (; index + 4 <= count; index += 4) copy_four(to + index, from + index);
    for (; index < count; ++index) copy_one(to + index, from + index);
  } else {
    size_t index = count;
    for (; index >= 4; index -= 4) copy_four(to + index - 4, from + index - 4);
    while (index-- > 0) copy_one(to + index, from + index);
  }
  std::fill(cards::of(to), cards::of(to + count - 1) + 1, cards::dirty);
}

}  // namespace fermata::vm
