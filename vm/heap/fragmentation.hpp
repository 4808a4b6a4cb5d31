// When the old generation's holes have become a problem, and how many regions to free then.
//
// Holes are normal: promotion fills them, and that costs nothing. They harm only if the program needs whole
// regions or large objects instead, if they are too small to use, or if memory should go back to the kernel.
#pragma once

#include "heap/evacuate/defragmenter.hpp"

namespace fermata::vm {

// Callers hold the spaces' lock.
class Fragmentation {
 public:
  explicit Fragmentation(const Spaces& spaces) : spaces_(spaces), free_after_cycle_(spaces.max_size) {}

  // Whether the program is using up the free regions, and passing over the holes.
  bool is_short_of_regions() const;

  void note_marking_began() { was_short_of_regions_ = is_short_of_regions(); }
  // An allocation of that size has found no room.
  void note_stall(size_t size) { largest_stalled_ = std::max(largest_stalled_, size); }
  // After a sweep, and after each defragmentation that follows it.
  DefragmentationGoal goal(bool gives_memory_back) const;
  void note_cycle_ended();

 private:
  size_t free_bytes() const { return spaces_.free_bytes() + spaces_.nursery.occupied_bytes(); }
  size_t waste() const { return spaces_.regions.old_bytes() - spaces_.regions.used_bytes(); }

  const Spaces& spaces_;
  size_t free_after_cycle_;
  bool was_short_of_regions_ = false;
  size_t largest_stalled_ = 0;
};

}  // namespace fermata::vm
