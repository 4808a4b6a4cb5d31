// A heap: allocation within a limit, and the collections that keep to it.
//
// It knows no threads and starts no collection. Its owner stops the world, and shows it the roots. Unless it
// says otherwise, call a function in the running state; none reaches a safepoint.
#pragma once

#include <memory>

#include "heap/census.hpp"
#include "heap/fragmentation.hpp"
#include "heap/mark/old_collector.hpp"
#include "heap/nursery_sizing.hpp"
#include "heap/pacer.hpp"
#include "heap/residency.hpp"
#include "heap/spaces/hole_allocator.hpp"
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
  // Without the lock, which a crashed thread may hold. The figures may be of different moments.
  HeapStatistics statistics_for_crash_report() const { return measure_spaces(); }
  size_t resident_bytes();  // Of the memory for objects.
  size_t table_bytes();     // Of the bitmaps and the page table, as far as the heap has grown.
  // Every object lies here.
  AddressRange addresses() const {
    return {spaces_.layout.regions().start, spaces_.layout.regions().size + spaces_.layout.large().size};
  }
  // During a stop. Runs of huge pages that whoever only reads objects has no need of.
  std::vector<AddressRange> memory_without_objects();

  // Allocation. It throws std::bad_alloc if the kernel refuses memory within the limit.

  // For when the buffer is too small. The caller writes the header before its next safepoint. A pinned object
  // is old and never moves; a large one that may hold references must be pinned. Any other is young.
  Allocation allocate(AllocationBuffer& buffer, size_t size, bool pinned);
  // A little memory beyond the limit, so that an OutOfMemoryError can have a stack trace. Zeroed, or null.
  Object* allocate_from_reserve(AllocationBuffer& buffer, size_t size);
  // Whether the last collection left room for such an object, though other threads may since have taken it.
  bool had_room_for(size_t size);
  // It has not, so a cycle should make such room, by defragmenting if need be.
  void note_stall(size_t size);

  // What a thread owes before it allocates. The tests are hints; the work is for the blocked state.

  bool needs_upkeep() const { return residency_.needs_upkeep(); }
  void do_upkeep() { residency_.do_upkeep(); }
  void touch_large_object(Object* object, bool with_elements) { spaces_.large.touch(object, with_elements); }
  // 0 unless a cycle has fallen behind, or is late to begin.
  int64_t assist_nanoseconds() const {
    return spaces_.barrier.is_marking() ? pacer_.assist_nanoseconds(old_collector_.marking_work_done())
                                        : pacer_.delay_nanoseconds();
  }
  // Marks or sweeps until the deadline. False if there was nothing that this thread could do.
  bool help_cycle(Roots& roots, int64_t deadline) { return old_collector_.help(roots, deadline); }

  bool wants_pages_ahead();  // In any state.
  // For a background thread: takes the page faults that the next nurseries and young collections would.
  void touch_pages_ahead();

  // Objects and classes.

  // Whether the next young collection may move or free it.
  bool is_young(const Object* object) const { return spaces_.pages.is_young(object); }
  // These two are for the running state. While there is a marking: whether it has yet to reach the object.
  bool is_unmarked(const Object* object) const { return !spaces_.is_marked(object); }
  // Whether a defragmentation is about to move it.
  bool is_in_sparse_region(const Object* object) const { return spaces_.pages.is_sparse(object); }
  // For an interned string whose part of the table has not been cleaned since the last marking.
  bool is_dead(Object* string) const {
    return spaces_.pages.state_of(string) == PageState::old && spaces_.regions.is_dead(string);
  }
  // For a class that has a mirror, which no longer names it, and that belongs to no group.
  void discard_class(std::unique_ptr<Class> klass);
  Census begin_census(const Class* wanted) { return {spaces_, wanted}; }
  // The references that the collector has cleared, chained through Reference.discovered.
  Object*& pending_references() { return spaces_.pending_references; }
  // What SoftReference.clock should say, in milliseconds.
  int64_t soft_clock() const { return (monotonic_nanoseconds() - created_at_) / 1'000'000; }

  // Collection.

  // During a stop, with all buffers retired.
  void collect(CollectionKind kind, Roots& roots);

  // A concurrent cycle, in order, for one thread that is in the blocked state except during its stops. A full
  // collection may overtake the cycle, and its remaining phases then do nothing.

  bool is_cycle_due();  // In any state.
  // During a stop, right after a tenuring collection.
  void begin_marking(Roots& roots);
  // Once every thread has shown its stack. Repeat the two while the barrier is_marking. More threads may
  // `mark`.
  void mark() { old_collector_.mark(); }
  bool try_to_finish_marking(Roots& roots);  // During a stop.
  void sweep(Roots& roots);

  // After the sweep, for the same thread, perhaps several times over. See evacuate/defragmenter.hpp.

  // Empty unless it is worth defragmenting.
  std::vector<Region*> choose_sparse_regions(bool gives_memory_back);
  // During a stop. Then each root of a thread goes to keep_in_place, and those of the tables to
  // note_lasting_root. Then repeat the next two while the heap is_defragmenting.
  void begin_defragmenting(std::vector<Region*> regions);
  void search_for_references();
  void defragment_some(Roots& roots);  // During a stop, right after a tenuring collection.
  void end_cycle();

  // These three are for any thread in the running state. The last two take any object.
  bool is_defragmenting() const { return defragmenter_.incoming() != nullptr; }
  void keep_in_place(const Object* object) const {
    if (is_defragmenting()) defragmenter_.incoming()->keep_in_place(object);
  }
  void note_lasting_root(Object** root) const {
    if (is_defragmenting()) defragmenter_.incoming()->note_lasting_root(root);
  }

  // Between cycles, for the same thread.

  // Gives the kernel the free memory that the program will not need before the next cycle, or else all.
  void release_free_memory(bool all);
  // Whether so much may have died unseen that a cycle is worth its while in a program that is at rest.
  bool has_grown_since_cycle();

 private:
  // Of the limit, with an empty nursery.
  struct Room {
    size_t free_bytes, hole_bytes;
  };

  HeapStatistics measure_spaces() const;

  Object* allocate_young(AllocationBuffer& buffer, size_t size, bool from_reserve);
  Object* allocate_pinned(size_t size);
  Allocation allocate_large(size_t size, bool as_old);
  bool may_grow_nursery() const;
  Room room() const;
  bool fits(size_t size, Room room) const;
  size_t bytes_to_keep_warm() const;

  void collect_young_generation(CollectionKind kind, Roots& roots);
  void collect_old_generation(CollectionKind kind, Roots& roots);
  void note_old_collection();

  const HeapSettings settings_;
  const int64_t created_at_ = monotonic_nanoseconds();
  Spaces spaces_;
  Scavenger scavenger_;
  OldCollector old_collector_;
  Defragmenter defragmenter_{spaces_};
  Residency residency_{spaces_};
  Mutex<LockRank::pinned_allocation> pinned_lock_;
  HoleAllocator pinned_allocator_{spaces_, Region::Use::pinned};

  // Under the spaces' lock.
  NurserySizing sizing_{settings_};
  int64_t last_young_at_ = created_at_;
  Pacer pacer_{settings_};
  Fragmentation fragmentation_{spaces_};
  HeapStatistics history_;
  Room room_after_collection_{};
  size_t new_large_bytes_ = 0, new_large_count_ = 0;  // Since the last young collection.
  size_t live_before_last_cycle_ = 0;
};

}  // namespace fermata::vm
