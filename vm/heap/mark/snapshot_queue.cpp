#include "heap/mark/snapshot_queue.hpp"

#include <new>

namespace fermata::vm {

SnapshotQueue::SnapshotQueue(Spaces& spaces, size_t max_objects)
    : spaces_(spaces),
      addresses_(max_objects * sizeof(void*)),
      places_(reinterpret_cast<Object**>(addresses_.start())) {
  memory_.initialize(addresses_.start(), max_objects * sizeof(void*), 256 * kib);
  if (!memory_.commit(sizeof(void*))) throw std::bad_alloc();
}

// The marker treats all young objects as live, so they stay out.
void SnapshotQueue::remember(Object* object) noexcept {
  const bool is_new = spaces_.blocks.contains(object)
                          ? spaces_.blocks.try_remember(object)
                          : spaces_.large.contains(object) && LargeSpace::header_of(object).try_remember();
  if (!is_new) return;
  const size_t place = claimed_.fetch_add(1, std::memory_order_relaxed);  // It only shares out places.
  // `take` looks at the next place too.
  if (!memory_.commit((place + 2) * sizeof(void*))) fatal("there is no memory left for marking the heap");
  __atomic_store_n(&places_[place], object, __ATOMIC_RELEASE);  // Pairs with the load in `take`.
}

void SnapshotQueue::rewind() {
  assert_world_is_stopped();
  // The stop orders this with `remember`.
  const size_t claimed = claimed_.exchange(0, std::memory_order_relaxed);
  FERMATA_VM_ASSERT(claimed == taken_);
  taken_ = 0;
}

}  // namespace fermata::vm
