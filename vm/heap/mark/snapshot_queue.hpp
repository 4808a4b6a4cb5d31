// The old objects that the barrier has handed to the marker, and that the marker has not taken yet.
//
// A bit of each object lets it in only once in a marking, so room for every object is always enough, and
// adding one never waits for the marker.
#pragma once

#include <atomic>

#include "heap/spaces/spaces.hpp"

namespace fermata::vm {

class SnapshotQueue final : public Snapshot {
 public:
  // Throws std::bad_alloc.
  SnapshotQueue(Spaces& spaces, size_t max_objects);

  void remember(Object* object) noexcept override;

  // For the one marker. Null if the queue is empty, or if the next place has been claimed but not yet filled.
  // During a stop there is no such place.
  Object* take() {
    // Pairs with the store in `remember`.
    Object* const object = __atomic_load_n(&places_[taken_], __ATOMIC_ACQUIRE);
    if (object != nullptr) places_[taken_++] = nullptr;
    return object;
  }

  // During a stop, when all has been taken.
  void rewind();

 private:
  Spaces& spaces_;
  Reservation addresses_;
  GrowingMemory memory_;
  Object** const places_;
  size_t taken_ = 0;
  alignas(64) std::atomic<size_t> claimed_{0};
};

}  // namespace fermata::vm
