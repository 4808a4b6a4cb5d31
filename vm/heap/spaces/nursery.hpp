// The regions in which new small objects are made. Every young collection ends it, and the next begins empty.
#pragma once

#include <atomic>
#include <vector>

#include "heap/spaces/region_space.hpp"

namespace fermata::vm {

class Nursery {
 public:
  Nursery(RegionSpace& space, PageTable pages) : space_(space), pages_(pages) {}

  // Without the spaces' lock. Zeroed; null if it needs another region. Replaces the buffer with one of up to
  // `buffer_size` if that wastes little.
  Object* allocate(AllocationBuffer& buffer, size_t size, size_t buffer_size);

  // The rest need the lock.
  bool has_room_for(size_t size) const { return room_at(top_.load(std::memory_order_relaxed)) >= size; }
  // False if the kernel refuses more memory.
  bool add_region();

  const std::vector<Region*>& regions() const { return regions_; }
  size_t occupied_bytes() const { return regions_.size() * Region::size; }
  size_t used_bytes() const { return occupied_bytes() - room_at(top_.load(std::memory_order_relaxed)); }
  // The part of one of its regions that holds objects and gaps.
  AddressRange used_part(const Region& region) const;

  // Makes the barrier take all its objects for old ones. They must then all become so.
  void hide_from_barrier() const;
  // During a stop, once each region has been freed or made old.
  void restart();

 private:
  // A region begins with a gap, so the address at which it begins can only be the end of the one before.
  static size_t room_at(const char* top) { return -reinterpret_cast<uintptr_t>(top) % Region::size; }

  RegionSpace& space_;
  const PageTable pages_;
  std::vector<Region*> regions_;
  alignas(64) std::atomic<char*> top_{nullptr};  // In the last region.
};

}  // namespace fermata::vm
