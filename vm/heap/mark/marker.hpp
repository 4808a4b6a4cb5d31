// Finds the live objects of the old generation, and the live classes, as of the moment when it began.
//
// It works in steps, between which the program and young collections may run. It never marks a young object.
// Instead, all that were young at the start count as roots, and what is promoted later is born marked.
#pragma once

#include "heap/mark/snapshot_queue.hpp"
#include "heap/spaces/spaces.hpp"
#include "heap/trace/reference_processor.hpp"
#include "heap/trace/roots.hpp"

namespace fermata::vm {

// One thread at a time calls these.
class Marker final : ReferenceProcessor::Tracer {
 public:
  Marker(Spaces& spaces, size_t max_objects);

  // During a stop, with no allocation buffer open.
  void begin(bool clear_soft_references);
  void mark(Object* object) {
    if (try_mark(object)) unscanned_.push_back(object);
  }
  void mark(ClassGroup* group) {
    if (std::exchange(group->last_marking, marking_number_) == marking_number_) return;
    --unmarked_groups_;
    unscanned_groups_.push_back({group, 0});
  }
  // For the barrier.
  Snapshot& snapshot() { return snapshot_; }

  // Each does some tens of microseconds of work, and returns false once it has found none. The first must be
  // finished before a young collection.
  bool scan_some_young_roots();
  bool mark_some();
  bool sort_some_references();

  // During a stop, when mark_some finds nothing: clears references and weak roots.
  void finish(Roots& roots);
  bool found_dead_classes() const { return unmarked_groups_ != 0; }
  // During a stop: forgets all work and all marks.
  void abandon();

  bool is_live(Object* object) const;

 private:
  // What is left of a long array, which is scanned a part at a time.
  struct Slice {
    HeapSlot* next;
    HeapSlot* end;
  };
  struct GroupCursor {
    ClassGroup* group;
    size_t next;
  };

  bool try_mark(Object* object) {
    if (spaces_.blocks.contains(object)) return spaces_.blocks.mark(object);
    return spaces_.large.contains(object) && LargeSpace::header_of(object).try_mark();
  }
  // The load pairs with the program's stores, as Barrier::load does.
  void mark_content_of(const HeapSlot* slot) { mark(slot->load_without_barrier()); }
  void scan(Object* object, bool is_young);
  void scan_some(std::vector<Slice>& slices);
  void scan_some_objects();
  void scan_part_of_group();
  void find_some_root_groups();
  bool take_remembered();

  bool is_reached(HeapSlot* slot) override { return is_live(slot->load_without_barrier()); }
  void trace_from(HeapSlot* slot) override;

  Spaces& spaces_;
  std::vector<Object*> unscanned_;
  std::vector<Slice> slices_, young_slices_;
  std::vector<AddressRange> young_ranges_;
  std::vector<Object*> young_large_objects_;
  std::vector<GroupCursor> unscanned_groups_;
  size_t unmarked_groups_ = 0;
  size_t unexamined_groups_ = 0;  // Of the first class groups; they may be roots.
  ReferenceProcessor references_{false};
  uint32_t marking_number_ = 0;  // A copy of the class groups', for the scanning loop.
  SnapshotQueue snapshot_;
};

}  // namespace fermata::vm
