// One thread's allocation in the old generation, by bumping through the holes of a region and then taking
// another. It uses free regions only where no hole fits.
//
// What it has handed out counts as used only after `commit`. Until then no other thread can come upon it, and
// `roll_back` can undo it all.
#pragma once

#include "heap/spaces/spaces.hpp"

namespace fermata::vm {

class HoleAllocator {
 public:
  // Whoever is about to free more than it takes may go beyond the heap's limit.
  enum class Limit : uint8_t { kept, ignored };

  HoleAllocator(Spaces& spaces, Region::Use use, Limit limit = Limit::kept)
      : spaces_(spaces), use_(use), limit_(limit) {}

  // Not zeroed. Null if the heap has no room. It may take the spaces' lock.
  [[gnu::always_inline]] char* allocate(size_t size) {
    Cursor& cursor = cursors_[class_of(size)];
    if (size > static_cast<size_t>(cursor.end - cursor.top) && !find_hole(cursor, size)) [[unlikely]]
      return nullptr;
    return std::exchange(cursor.top, cursor.top + size);
  }
  // Takes back the latest allocation.
  void undo(size_t size) { cursors_[class_of(size)].top -= size; }

  // These two need the lock.
  void commit();
  void roll_back();

 private:
  static constexpr size_t no_list = SIZE_MAX;

  // A region that this allocator has for itself.
  struct Taken {
    Region* region;
    size_t list;  // Where it came from; no_list if it was free.
    // Of the holes that have been passed: all their bytes, and those of the ones that were too small.
    size_t passed_bytes = 0, skipped_bytes = 0;
    size_t size_class;
  };
  struct Cursor {
    char *top = nullptr, *end = nullptr;
    char* start = nullptr;  // Of the hole. Null unless the cursor is in one.
    size_t taken = 0;       // An index.
  };

  size_t class_of(size_t size) const {
    if (size <= RegionSpace::largest_of_class[0] || use_ == Region::Use::pinned) [[likely]]
      return 0;
    return std::ranges::lower_bound(RegionSpace::largest_of_class, size) -
           RegionSpace::largest_of_class.begin();
  }
  bool find_hole(Cursor& cursor, size_t size);
  bool enter_hole(Cursor& cursor, size_t from, size_t size);
  void leave_hole(Cursor& cursor);
  bool take_region(size_t size_class, size_t misses);
  size_t list_of(size_t size_class) const {
    return use_ == Region::Use::pinned ? RegionSpace::pinned_list : size_class;
  }
  void forget();

  Spaces& spaces_;
  const Region::Use use_;
  const Limit limit_;
  std::array<Cursor, RegionSpace::class_count> cursors_;
  std::vector<Taken> taken_;
  std::vector<AddressRange> filled_;
};

}  // namespace fermata::vm
