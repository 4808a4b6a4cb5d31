// A heap's allocation, and what its limit allows.
#include <cstring>

#include "heap/heap.hpp"

namespace fermata::vm {
namespace {

// Small enough to be zeroed between two polls, and to stay in the first-level cache until it is used.
constexpr size_t allocation_buffer_size = 8 * kib;
// See allocate_from_reserve.
constexpr size_t reserve_size = mib;
// Freeing one takes some tenths of a microsecond of a young collection.
constexpr size_t most_new_large_objects = 256;
constexpr size_t usual_large_allowance = 64 * mib;

}  // namespace

Heap::Room Heap::room() const {
  const size_t taken = spaces_.regions.old_bytes() + spaces_.large.used_bytes();
  return {spaces_.max_size - std::min(spaces_.max_size, taken), spaces_.regions.hole_bytes()};
}

// With less room than a sixty-fourth of the heap, the program would do little but collect. It is out of
// memory instead.
bool Heap::fits(size_t size, Room room) const {
  const size_t large_run = size > large_object_threshold ? LargeSpace::run_size(size) : 0;
  return room.free_bytes >= large_run + Region::size &&
         room.free_bytes + room.hole_bytes >= large_run + std::max(2 * Region::size, spaces_.max_size / 64);
}

bool Heap::had_room_for(size_t size) {
  const std::lock_guard lock(spaces_.lock);
  return (fits(size, room_after_collection_) || fits(size, room())) &&
         (size <= large_object_threshold || spaces_.large.has_run_for(size));
}

void Heap::note_stall(size_t size) {
  const std::lock_guard lock(spaces_.lock);
  fragmentation_.note_stall(size);
}

// There must be room to evacuate all of it. One above the least size may be tenured in place instead, and
// must then leave free regions for the nurseries after it.
bool Heap::may_grow_nursery() const {
  constexpr size_t free_per_nursery = 3;
  const size_t size = spaces_.nursery.occupied_bytes() + Region::size, free = spaces_.free_bytes();
  if (free < Region::size || size > sizing_.size()) return false;
  if (size == Region::size) return fits(0, room());
  if (size <= sizing_.least_size()) return free - Region::size + spaces_.regions.hole_bytes() >= size;
  return free >= free_per_nursery * size;
}

Object* Heap::allocate_young(AllocationBuffer& buffer, size_t size, bool from_reserve) {
  const size_t buffer_size = settings_.uses_allocation_buffers && !from_reserve ? allocation_buffer_size : 0;
  for (;;) {
    if (Object* object = spaces_.nursery.allocate(buffer, size, buffer_size)) return object;
    const std::lock_guard lock(spaces_.lock);
    if (spaces_.nursery.has_room_for(size)) continue;  // Another thread was first.
    const size_t taken =
        spaces_.regions.old_bytes() + spaces_.nursery.occupied_bytes() + spaces_.large.used_bytes();
    if (from_reserve ? taken >= spaces_.max_size + reserve_size : !may_grow_nursery()) return nullptr;
    if (!spaces_.nursery.add_region()) throw std::bad_alloc();
    residency_.review();
  }
}

Object* Heap::allocate_pinned(size_t size) {
  const size_t whole = Region::pinned_prefix + size;
  const std::lock_guard only_allocator(pinned_lock_);
  char* const start = pinned_allocator_.allocate(whole);
  if (start != nullptr) {
    std::memset(start, 0, whole);
    *reinterpret_cast<size_t*>(start) = whole;
  }
  const std::lock_guard lock(spaces_.lock);
  if (start == nullptr) {
    pinned_allocator_.roll_back();
    if (spaces_.free_bytes() >= Region::size && spaces_.regions.is_growth_refused()) throw std::bad_alloc();
    return nullptr;
  }
  pinned_allocator_.commit();
  residency_.review();
  return reinterpret_cast<Object*>(start + Region::pinned_prefix);
}

// New large objects bring on a young collection as the nursery does, but the first after one may be of any
// size.
Allocation Heap::allocate_large(size_t size, bool as_old) {
  const std::lock_guard lock(spaces_.lock);
  const size_t free = spaces_.free_bytes();
  const size_t allowance = std::max(sizing_.least_size(), std::min(usual_large_allowance, free / 4));
  if (new_large_bytes_ != 0 &&
      (new_large_bytes_ + size > allowance || new_large_count_ == most_new_large_objects))
    return {};
  // The nursery must still have room to be evacuated.
  const size_t spare = free - std::min(free, spaces_.nursery.occupied_bytes());
  if (!fits(size, {spare, spaces_.regions.hole_bytes()}) || !spaces_.large.has_run_for(size)) return {};
  const Allocation allocation = spaces_.large.allocate(size, as_old, spaces_.barrier.is_marking());
  new_large_bytes_ += size;
  ++new_large_count_;
  pacer_.note_growth(spaces_.tenured_bytes());
  residency_.review();
  return allocation;
}

Allocation Heap::allocate(AllocationBuffer& buffer, size_t size, bool pinned) {
  assert_heap_is_accessible();
  assert_not_in_stop();
  if (spaces_.remembered.wants_collection()) return {};
  if (!pinned && size <= large_object_threshold) return {allocate_young(buffer, size, false), true};
  const Allocation allocation =
      size > large_object_threshold ? allocate_large(size, pinned) : Allocation{allocate_pinned(size), true};
  if (allocation.object != nullptr) buffer.count(size);
  return allocation;
}

Object* Heap::allocate_from_reserve(AllocationBuffer& buffer, size_t size) {
  return size <= large_object_threshold ? allocate_young(buffer, size, true) : nullptr;
}

}  // namespace fermata::vm
