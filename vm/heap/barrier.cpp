#include "heap/barrier.hpp"

#include <algorithm>

namespace fermata::vm {

uintptr_t cards::biased_table = 0;
bool is_marking = false;

void remember_for_marking(Object*) noexcept {}

void copy_references(Object** to, Object* const* from, size_t count) {
  if (count == 0) return;
  // Element by element, because another thread may read any of them at any time. The stores pair
  // with load_reference.
  if (to < from) {
    for (size_t index = 0; index < count; ++index)
      __atomic_store_n(to + index, load_reference(from + index), __ATOMIC_RELEASE);
  } else {
    for (size_t index = count; index-- > 0;)
      __atomic_store_n(to + index, load_reference(from + index), __ATOMIC_RELEASE);
  }
  std::fill(cards::of(to), cards::of(to + count - 1) + 1, cards::dirty);
}

}  // namespace fermata::vm
