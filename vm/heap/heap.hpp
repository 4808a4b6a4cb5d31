// A heap: allocation within a limit, and the collections that keep to it.
//
// It knows no threads and starts no collection. Its owner stops the world, and shows it the roots. Unless it
// says otherwise, call a function in the running state; none reaches a safepoint.
#pragma once

#include <memory>

#include "heap/census.hpp"
#include "heap/mark/old_collector.hpp"
#include "heap/sizing.hpp"
#include "heap/statistics.hpp"

namespace fermata::vm {

class Heap {
 public:
  // The barrier and the groups serve this heap alone, and outlive it. Throws std::bad_alloc.
  Heap(const HeapSettings& settings, Barrier& barrier, ClassGroups& class_groups);
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  const HeapSettings& settings() const { return settings_; }
  HeapStatistics statistics();

  // Allocation.

  // For when the buffer is too small. Before its next safepoint, the caller writes the header and then passes
  // the object to Barrier::keep_alive. A pinned object is never moved.
  Allocation allocate(AllocationBuffer& buffer, size_t size, bool pinned);
  // A little memory beyond the limit, so that an OutOfMemoryError can have a stack trace. Zeroed, or null.
  Object* allocate_from_reserve(size_t size);
  // For a large object that only metadata will refer to, which young collections do not see.
  void tenure_large_object(Object* object);
  // Whether the last collection left room for such an object, though other threads may since have taken it.
  bool had_room_for(size_t size);

  // Page faults. One can take milliseconds, so those that touch are for the blocked state. All work in any.

  bool is_eden_near_untouched_pages() const { return spaces_.young.is_near_untouched_pages(); }
  void touch_next_eden_pages() { spaces_.young.touch_next_pages(); }
  void touch_large_object(Object* object, bool with_elements) { spaces_.large.touch(object, with_elements); }
  // A hint for the background thread, with no partner.
  bool is_promotion_near_untouched_pages() const { return wants_touching_.load(std::memory_order_relaxed); }
  // Takes the page faults that the next young collection would, until that comes.
  void touch_promotion_pages();

  // Objects and classes.

  bool is_in_young_space(const Object* object) const { return spaces_.young.contains(object); }
  // For an interned string whose part of the table has not been cleaned since the last marking.
  bool is_dead(Object* string) const {
    return spaces_.blocks.contains(string) && spaces_.blocks.is_dead(string);
  }
  // For a class that has a mirror, which no longer names it, and that belongs to no group.
  void discard_class(std::unique_ptr<Class> klass) { old_collector_.discard(std::move(klass)); }
  Census begin_census(const Class* wanted) { return {spaces_, wanted}; }
  // The references that the collector has cleared, chained through Reference.discovered.
  Object*& pending_references() { return spaces_.pending_references; }

  // Collection.

  // During a stop, with all buffers retired. Returns what was done: a young collection becomes a full one
  // when the old generation needs compacting.
  CollectionKind collect(CollectionKind kind, Roots& roots);

  // A concurrent cycle, in order, for one thread that is in the blocked state except during its stops. A full
  // collection may overtake the cycle, and its remaining phases then do nothing.

  // In the running state.
  bool is_cycle_due();
  // During a stop, with all buffers retired.
  void begin_marking(Roots& roots);
  void scan_young_roots();
  // Once every thread has shown its stack. Repeat the two while the barrier is_marking.
  void mark();
  bool try_to_finish_marking(Roots& roots);  // During a stop.
  void sweep(Roots& roots);

 private:
  size_t headroom() const;
  size_t least_eden() const;
  void fit_eden();
  void note_room();
  Allocation allocate_old(size_t size, bool pinned);

  bool is_fragmented() const;
  size_t touched_bytes() const;
  void collect_young_generation(Roots& roots, int64_t start, bool promotes_all);
  void collect_old_generation(CollectionKind kind, Roots& roots);
  void note_old_collection(bool was_concurrent);
  void close_cycle_if_swept();

  const HeapSettings settings_;
  Spaces spaces_;
  OldCollector old_collector_;

  // Written during stops, or with the spaces' lock. The background thread uses them only with its turn.
  Sizing sizing_;
  HeapStatistics history_;
  size_t retained_bytes_ = 0;      // In use after the last collection.
  size_t bytes_outside_eden_ = 0;  // Of new objects since the last collection that count against its size.
  int64_t last_collection_end_ = monotonic_nanoseconds();
  bool is_cycle_open_ = false, needs_compaction_ = false;

  std::atomic<bool> wants_touching_{false};
};

}  // namespace fermata::vm
