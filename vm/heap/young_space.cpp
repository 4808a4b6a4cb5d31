#include "heap/young_space.hpp"

#include <algorithm>
#include <cstring>

namespace fermata::vm {

// The two counters of eden publish nothing, so all their accesses are relaxed and pair only with each other.
// Stops order them with the collector's work.

void YoungSpace::initialize(AddressRange memory) {
  const size_t survivor_size = align_up(memory.size / 8, 4 * kib);
  memory_ = memory;
  survivors_ = {memory.start, survivor_size};
  eden_ = {survivors_.end(), memory.size - 2 * survivor_size};
  limit_eden(eden_.size);
}

char* YoungSpace::claim(size_t size) {
  size_t used = eden_used_.load(std::memory_order_relaxed);
  do {
    if (used + size > eden_limit_.load(std::memory_order_relaxed)) return nullptr;
  } while (!eden_used_.compare_exchange_weak(used, used + size, std::memory_order_relaxed));
  return static_cast<char*>(std::memset(eden_.start + used, 0, size));
}

Object* YoungSpace::allocate(AllocationBuffer& buffer, size_t size, size_t buffer_size) {
  const bool replaces_buffer = size <= buffer_size / 8;
  char* start = claim(replaces_buffer ? buffer_size : size);
  if (start == nullptr) return nullptr;
  if (replaces_buffer) {
    buffer.retire();
    buffer.top = start + size;
    buffer.end = start + buffer_size;
  }
  buffer.bytes_taken += replaces_buffer ? buffer_size : size;
  return reinterpret_cast<Object*>(start);
}

void YoungSpace::limit_eden(size_t bytes) {
  eden_limit_.store(std::min(bytes, eden_.size), std::memory_order_relaxed);
}

AddressRange YoungSpace::used_eden() const {
  return {eden_.start, eden_used_.load(std::memory_order_relaxed)};
}

AddressRange YoungSpace::from_space() const {
  return {std::min(survivors_.start, eden_.start), eden_.size + survivors_.size};
}

AddressRange YoungSpace::to_space() const {
  return {survivors_.start == memory_.start ? eden_.end() : memory_.start, survivors_.size};
}

void YoungSpace::finish_collection(size_t survivor_bytes, bool poison) {
  if (poison) {
    for (const AddressRange range : {used_eden(), used_survivors()})
      std::memset(range.start, 0xdc, range.size);
  }
  survivors_ = to_space();
  survivor_bytes_ = survivor_bytes;
  eden_used_.store(0, std::memory_order_relaxed);
}

}  // namespace fermata::vm
