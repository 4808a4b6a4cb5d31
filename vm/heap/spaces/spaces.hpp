// All that the collectors of one heap work on: its spaces, its barrier and its classes.
#pragma once

#include "heap/barrier/barrier.hpp"
#include "heap/barrier/remembered_slots.hpp"
#include "heap/spaces/large_space.hpp"
#include "heap/spaces/nursery.hpp"
#include "objects/loader.hpp"

namespace fermata::vm {

// Objects above this size never move.
constexpr size_t large_object_threshold = RegionSpace::max_object_size;

// One reservation: a page table | regions | large objects. For compressed references it lies among the low
// addresses, where the table's biased address usually fits in an instruction.
class AddressLayout {
 public:
  // Throws std::bad_alloc.
  explicit AddressLayout(size_t max_heap_size);

  AddressRange regions() const { return {start_, regions_size_}; }
  AddressRange large() const { return {regions().end(), large_size_}; }
  PageTable pages() const { return {start_, reservation_.start()}; }

 private:
  size_t spaces_size() const { return regions_size_ + large_size_; }

  const size_t regions_size_, large_size_;
  const Reservation reservation_;
  char* const start_;
};

struct Spaces {
  // Throws std::bad_alloc.
  Spaces(size_t max_heap_size, size_t processors, bool uses_huge_pages, Barrier& heap_barrier,
         ClassGroups& groups);

  const size_t max_size;
  const AddressLayout layout;
  const PageTable pages;
  Barrier& barrier;
  ClassGroups& class_groups;
  // Guards the three spaces, even during a stop, since the sweep goes on. Its holder reaches no safepoint,
  // and keeps it for about a microsecond.
  Mutex<LockRank::spaces> lock;
  RegionSpace regions;
  Nursery nursery;
  LargeSpace large;
  RememberedSlots remembered;
  Object* pending_references = nullptr;  // Chained through Reference.discovered. It is always old.

  // These need the lock.

  // What the limit leaves for more regions and large objects.
  size_t free_bytes() const {
    return max_size - std::min(max_size, regions.old_bytes() + nursery.occupied_bytes() + large.used_bytes());
  }
  // The old generation without the holes that can be reused, which is what it takes of the limit.
  size_t tenured_bytes() const {
    return regions.old_bytes() - regions.hole_bytes() - regions.withheld_bytes() + large.old_bytes();
  }
  size_t resident_bytes() const { return regions.resident_bytes() + large.resident_bytes(); }

  // Whether the marker has reached the object, or need not. Any thread, without the lock. True for null.
  bool is_marked(const Object* object) const {
    if (object == nullptr) return true;
    const PageState state = pages.state_of(object);
    return state < PageState::old || (state != PageState::unmarked_large && regions.is_marked(object));
  }

  // During a stop, with no sweeper at work and no buffer open. The first leaves out large arrays of
  // primitives.
  void for_each_old_object(FunctionRef<void(Object*)> visit) const;
  void for_each_object_in_nursery(FunctionRef<void(Object*)> visit) const;

  // The roots that the heap itself knows.
  void visit_own_roots(RootVisitor visit);
  // Those of them that may be young, for a young collection.
  void visit_own_young_roots(RootVisitor visit);
  size_t groups_with_old_loaders = 0;  // Of the first class groups.
};

}  // namespace fermata::vm
