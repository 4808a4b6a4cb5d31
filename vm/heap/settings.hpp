// What a heap is told when it is made. It reads no options of the VM.
#pragma once

#include "support/basics.hpp"

namespace fermata::vm {

struct HeapSettings {
  // A larger max_size could never be reached, and would overflow the sizes of the reservations.
  static constexpr size_t largest_size = 1024 * 1024 * gib;

  size_t max_size = 0;                            // Bounds the bytes in use over all spaces.
  size_t initial_size = 0;                        // No cycle starts below this.
  size_t young_size = 0, initial_young_size = 0;  // It grows and shrinks between the two.
  size_t pause_goal_milliseconds = 20;
  size_t marking_start_percent = 0;  // Of max_size; 0 lets the heap choose.
  size_t most_scavengers = 1;        // The threads that may share a young collection.
  bool always_shares = false;        // Even a collection that is too short to gain from it.
  bool uses_allocation_buffers = true;
  bool verifies = false;  // Checks itself around each collection.
};

}  // namespace fermata::vm
