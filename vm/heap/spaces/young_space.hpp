// The young generation: survivor | eden | survivor. With eden in the middle, the part that a collection
// empties is always one range.
//
// A collection leaves a pinned array where it is, *stranded*, until a later one finds it unpinned. Allocation
// in eden steps over stranded arrays, and nothing is copied to a survivor space that has one.
#pragma once

#include <atomic>
#include <vector>

#include "heap/spaces/allocation_buffer.hpp"
#include "heap/spaces/pages.hpp"

namespace fermata::vm {

class YoungSpace {
 public:
  // Uses the first `size` bytes of the addresses. Throws std::bad_alloc.
  YoungSpace(AddressRange addresses, size_t size, CardTable card_table);

  AddressRange memory() const { return memory_; }
  bool contains(const void* address) const { return memory_.contains(address); }

  // Zeroed; null when eden is full. Replaces the buffer with one of `buffer_size` if that wastes little.
  Object* allocate(AllocationBuffer& buffer, size_t size, size_t buffer_size);
  // How much of its capacity eden may use.
  void limit_eden(size_t bytes);

  // Whether stranded arrays may leave less than half of that for objects of up to this size.
  bool is_eden_crowded(size_t most_size) const;

  // Whether allocation is about to reach memory that has never been used. Any thread, in any state.
  bool is_near_untouched_pages() const;
  void touch_next_pages();

  size_t eden_capacity() const { return eden_.size; }
  size_t survivor_capacity() const { return survivors_.size; }
  AddressRange used_eden() const;
  AddressRange used_survivors() const { return {survivors_.start, survivor_bytes_}; }
  // All that holds objects, as ranges for take_first_object.
  std::vector<AddressRange> used_ranges() const;

  // During a collection. To-space may be empty.
  AddressRange from_space() const;
  AddressRange to_space() const;
  // `poison` overwrites what was emptied, so that a stale reference shows at once.
  void finish_collection(size_t survivor_bytes, std::vector<AddressRange> stranded, bool poison);

 private:
  char* claim(size_t size);
  char* find_room(char* start, size_t size) const;
  template <typename Visit>
  void for_each_part_between_stranded(AddressRange range, Visit visit) const;
  AddressRange other_survivors() const;
  bool has_stranded_in(AddressRange range) const;

  SpaceMemory backing_;
  AddressRange memory_, eden_, survivors_;
  size_t survivor_bytes_ = 0;
  std::vector<AddressRange> stranded_;  // By address. Changes only during stops.
  alignas(64) std::atomic<size_t> eden_used_{0};
  std::atomic<size_t> eden_limit_{0}, eden_touched_{0};
};

// Removes the first object or gap from a part of the young generation in which no buffer is open. Null for a
// gap.
Object* take_first_object(AddressRange& range);

}  // namespace fermata::vm
