// All that the collectors of one heap work on: its three spaces, its barrier and its classes.
#pragma once

#include "heap/barrier/barrier.hpp"
#include "heap/spaces/block_space.hpp"
#include "heap/spaces/large_space.hpp"
#include "heap/spaces/young_space.hpp"
#include "objects/loader.hpp"

namespace fermata::vm {

// Objects above this size never move.
constexpr size_t large_object_threshold = BlockSpace::max_object_size;

// One reservation: young generation | blocks | large objects | the cards of all three.
class AddressLayout {
 public:
  // Throws std::bad_alloc.
  AddressLayout(size_t max_heap_size, size_t young_size);

  AddressRange young() const { return {start_, young_size_}; }
  AddressRange blocks() const { return {young().end(), blocks_size_}; }
  AddressRange large() const { return {blocks().end(), large_size_}; }
  CardTable card_table() const { return {start_, large().end()}; }

 private:
  size_t spaces_size() const { return young_size_ + blocks_size_ + large_size_; }

  const size_t young_size_, blocks_size_, large_size_;
  const Reservation reservation_;
  char* const start_;
};

struct Spaces {
  // Throws std::bad_alloc.
  Spaces(size_t max_heap_size, size_t young_size, Barrier& heap_barrier, ClassGroups& groups);

  const AddressLayout layout;
  Barrier& barrier;
  ClassGroups& class_groups;
  YoungSpace young;
  BlockSpace blocks;
  LargeSpace large;
  // Guards `blocks` and `large`. Its holder reaches no safepoint, and keeps it for about a microsecond.
  Mutex<LockRank::spaces> lock;
  Object* pending_references = nullptr;  // Chained through Reference.discovered.

  // Outside the young space, and the same without the large objects that are still young.
  size_t old_bytes() const { return blocks.used_bytes() + large.used_bytes(); }
  size_t tenured_bytes() const { return blocks.used_bytes() + large.old_bytes(); }

  // Whether a young collection may free it. False for null.
  bool is_young(Object* object) const {
    return young.contains(object) || (large.contains(object) && LargeSpace::header_of(object).is_young);
  }

  template <typename Visit>
  void for_each_old_object(Visit visit) const {
    blocks.for_each_object(visit);
    for (LargeSpace::Header* header : large.old()) visit(header->object());
  }

  // The roots that the heap itself knows and that young collections keep.
  void visit_own_roots(RootVisitor visit);
};

}  // namespace fermata::vm
