// The young generation: survivor | eden | survivor. With eden in the middle, the part that a collection
// empties is always one range.
#pragma once

#include <atomic>

#include "heap/allocation_buffer.hpp"

namespace fermata::vm {

struct AddressRange {
  char* start = nullptr;
  size_t size = 0;

  char* end() const { return start + size; }
  bool contains(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start) < size;
  }
};

class YoungSpace {
 public:
  void initialize(AddressRange memory);
  bool contains(const void* address) const { return memory_.contains(address); }

  // Zeroed; null when eden is full. Replaces the buffer with one of `buffer_size` if that wastes little.
  Object* allocate(AllocationBuffer& buffer, size_t size, size_t buffer_size);
  // Eden shrinks when the old generation leaves less than its capacity.
  void limit_eden(size_t bytes);

  size_t eden_capacity() const { return eden_.size; }
  size_t survivor_capacity() const { return survivors_.size; }
  AddressRange used_eden() const;
  AddressRange used_survivors() const { return {survivors_.start, survivor_bytes_}; }

  // During a collection.
  AddressRange from_space() const;
  AddressRange to_space() const;
  void finish_collection(size_t survivor_bytes, bool poison);

 private:
  char* claim(size_t size);

  AddressRange memory_, eden_, survivors_;
  size_t survivor_bytes_ = 0;
  std::atomic<size_t> eden_used_{0}, eden_limit_{0};
};

}  // namespace fermata::vm
