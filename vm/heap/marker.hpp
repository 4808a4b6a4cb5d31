// Finds the live objects of the old generation, and the live classes, as of the moment when it began.
//
// It works in steps, between which the program and young collections may run. It never marks a young object.
// Instead, all that were young at the start count as roots, and what is promoted later is born marked.
#pragma once

#include <atomic>

#include "heap/reference_processor.hpp"
#include "heap/spaces.hpp"
#include "platform/growing_array.hpp"

namespace fermata::vm {

// One thread at a time calls these, except `remember`.
class Marker final : ReferenceProcessor::Tracer {
 public:
  Marker(Spaces& spaces, size_t max_objects);

  // During a stop, with no allocation buffer open.
  void begin(bool clear_soft_references);
  void mark(Object* object) {
    if (try_mark(object)) unscanned_.push_back(object);
  }
  void mark(ClassGroup* group) {
    if (std::exchange(group->last_marking, marking_number) == marking_number) return;
    --unmarked_groups_;
    unscanned_groups_.push_back({group, 0});
  }
  // For the barrier, on any thread.
  void remember(Object* object);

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
  struct Slice {
    Object** next;
    Object** end;
  };
  struct GroupCursor {
    ClassGroup* group;
    size_t next;
  };

  bool try_mark(Object* object) {
    if (spaces_.blocks.contains(object)) return spaces_.blocks.mark(object);
    return spaces_.large.contains(object) && LargeSpace::header_of(object).try_mark();
  }
  void scan(Object* object, bool is_young);
  void scan_some(std::vector<Slice>& slices);
  void scan_some_objects();
  void scan_part_of_group();
  void find_some_root_groups();
  bool take_remembered();

  bool is_reached(Object** slot) override { return is_live(load_reference(slot)); }
  void trace_from(Object** slot) override;

  Spaces& spaces_;
  std::vector<Object*> unscanned_;
  std::vector<Slice> slices_, young_slices_;
  std::vector<AddressRange> young_ranges_;
  std::vector<Object*> young_large_objects_;
  std::vector<GroupCursor> unscanned_groups_;
  size_t unmarked_groups_ = 0;
  size_t unexamined_groups_ = 0;  // Of the first in class_groups; they may be roots.
  ReferenceProcessor references_{false};

  // What the barrier has found. No object comes twice, so there is always room.
  GrowingArray<Object*> remembered_;
  size_t remembered_taken_ = 0;
  alignas(64) std::atomic<size_t> remembered_count_{0};
};

}  // namespace fermata::vm
