// What a heap is told when it is made. It reads no options of the VM.
#pragma once

#include "support/basics.hpp"

namespace fermata::vm {

struct HeapSettings {
  // A larger max_size could never be reached, and would overflow the sizes of the reservations.
  static constexpr size_t largest_size = 1024 * 1024 * gib;

  size_t max_size = 0;      // Bounds the memory of all spaces together.
  size_t initial_size = 0;  // No cycle starts below this.
  size_t least_size = 0;    // No memory is given back below this.
  // It grows and shrinks between the two. One of the least size is evacuated however long that takes.
  size_t least_nursery_size = 0, most_nursery_size = 0;
  bool has_chosen_least_nursery = false;  // The user has asked for a larger one than is usual.
  int64_t pause_goal_nanoseconds = 0;     // For a young collection; 0 lets the heap choose.
  size_t marking_start_percent = 0;       // Of max_size; the same.
  size_t processors = 1;
  size_t most_scavengers = 1;  // The threads that may share a young collection.
  bool always_shares = false;  // Even a collection that is too short to gain from it.
  bool touches_initial_size = false, uses_huge_pages = true;
  bool uses_allocation_buffers = true;
  bool always_defragments = false;  // After each sweep, however full the regions are.
  bool verifies = false;            // Checks itself around each collection.
};

}  // namespace fermata::vm
