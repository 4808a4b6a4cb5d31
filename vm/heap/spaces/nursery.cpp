#include "heap/spaces/nursery.hpp"

#include <cstring>

namespace fermata::vm {

Object* Nursery::allocate(AllocationBuffer& buffer, size_t size, size_t buffer_size) {
  FERMATA_VM_ASSERT(size != 0 && size % Object::alignment == 0);
  const bool replaces_buffer = size <= buffer_size / 4;
  // These accesses pair with the release in add_region: the page table must say "young" before any store.
  char* start = top_.load(std::memory_order_acquire);
  size_t taken = 0;
  do {
    if (room_at(start) < size) return nullptr;
    taken = replaces_buffer ? std::min(buffer_size, room_at(start)) : size;
  } while (!top_.compare_exchange_weak(start, start + taken, std::memory_order_acquire));

  std::memset(start, 0, taken);
  buffer.count(size);  // First, so that the count never comes back to what a sampler has just seen.
  if (replaces_buffer) buffer.replace(start + size, start + taken);
  return reinterpret_cast<Object*>(start);
}

bool Nursery::add_region() {
  Region* const region = space_.take_free();
  if (region == nullptr) return false;
  region->use = Region::Use::nursery;
  regions_.push_back(region);
  char* const start = space_.start_of(*region);
  pages_.set(start, Region::size, PageState::young);
  mark_gap(start, start + Region::granule);
  char* const rest = top_.exchange(start + Region::granule, std::memory_order_release);  // See `allocate`.
  mark_gap(rest, rest + room_at(rest));
  return true;
}

AddressRange Nursery::used_part(const Region& region) const {
  const size_t room = &region == regions_.back() ? room_at(top_.load(std::memory_order_relaxed)) : 0;
  return {space_.start_of(region), Region::size - room};
}

void Nursery::hide_from_barrier() const {
  for (const Region* region : regions_)
    pages_.set(space_.start_of(*region), Region::size, PageState::settled);
}

void Nursery::restart() {
  assert_world_is_stopped();
  regions_.clear();
  top_.store(nullptr, std::memory_order_relaxed);  // The stop orders it.
}

}  // namespace fermata::vm
