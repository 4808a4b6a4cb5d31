#include "heap/young_space.hpp"

#include <algorithm>
#include <cstring>

#include "objects/class.hpp"

namespace fermata::vm {
namespace {

// Room for a few threads to pass the test at once.
constexpr size_t touching_distance = 64 * kib;

}  // namespace

// The counters of eden publish nothing, so all their accesses are relaxed and pair only with each other.
// Stops order them with the collector's work.

void YoungSpace::initialize(AddressRange memory) {
  const size_t survivor_size = align_up(memory.size / 8, 4 * kib);
  memory_ = memory;
  survivors_ = {memory.start, survivor_size};
  eden_ = {survivors_.end(), memory.size - 2 * survivor_size};
  for (const AddressRange range : {survivors_, eden_, to_space()}) prefer_huge_pages(range);
}

char* YoungSpace::claim(size_t size) {
  size_t used = eden_used_.load(std::memory_order_relaxed);
  do {
    if (used + size > eden_limit_.load(std::memory_order_relaxed)) return nullptr;
  } while (!eden_used_.compare_exchange_weak(used, used + size, std::memory_order_relaxed));
  return static_cast<char*>(std::memset(eden_.start + used, 0, size));
}

Object* YoungSpace::allocate(AllocationBuffer& buffer, size_t size, size_t buffer_size) {
  const bool replaces_buffer = size <= buffer_size / 4;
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

bool YoungSpace::is_near_untouched_pages() const {
  return eden_touched_.load(std::memory_order_relaxed) <
         std::min(used_eden().size + touching_distance, eden_.size);
}

void YoungSpace::touch_next_pages() {
  size_t touched = eden_touched_.load(std::memory_order_relaxed);
  const size_t step = touched < huge_page_size ? touching_distance : huge_page_size;
  const size_t end = std::min(touched + step, eden_.size);
  touch_pages({eden_.start + touched, end - touched});
  eden_touched_.compare_exchange_strong(touched, end, std::memory_order_relaxed);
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

Object* take_first_object(AddressRange& range) {
  // The program may be changing the lock or the hash, which publish nothing.
  const uintptr_t first_word = __atomic_load_n(reinterpret_cast<uintptr_t*>(range.start), __ATOMIC_RELAXED);
  const bool is_gap = (first_word & Object::forwarded_tag) == Object::forwarded_tag;
  Object* object = is_gap ? nullptr : reinterpret_cast<Object*>(range.start);
  const size_t size = is_gap ? first_word - Object::forwarded_tag : object_size(object);
  range = {range.start + size, range.size - size};
  return object;
}

}  // namespace fermata::vm
