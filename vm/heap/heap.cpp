#include "heap/heap.hpp"

#include <algorithm>
#include <cstring>

#include "heap/evacuate/compaction.hpp"
#include "heap/trace/verifier.hpp"

namespace fermata::vm {
namespace {

// Small enough to be zeroed between two polls, and to stay in the first-level cache until it is used.
constexpr size_t allocation_buffer_size = 8 * kib;
// See allocate_from_reserve.
constexpr size_t reserve_size = mib;

size_t reservable_size(const HeapSettings& settings) {
  return std::min(settings.max_size, HeapSettings::largest_size);
}

// Promotion may take the old generation beyond the limit until a collection ends.
size_t most_old_objects(const HeapSettings& settings) {
  return (2 * reservable_size(settings) + 64 * mib) / sizeof(Object);
}

void measure(SpaceUsage& usage, size_t used, size_t committed, size_t max) {
  usage.used = used;
  usage.max = std::max(max, used);
  usage.committed = std::clamp(committed, used, usage.max);
}

}  // namespace

Heap::Heap(const HeapSettings& settings, Barrier& barrier, ClassGroups& class_groups)
    : settings_(settings),
      spaces_(reservable_size(settings), settings.young_size, barrier, class_groups),
      old_collector_(spaces_, most_old_objects(settings), settings.verifies),
      sizing_(settings_, spaces_.young.eden_capacity(), spaces_.young.survivor_capacity()) {
  fit_eden();
}

// What eden may use of the heap's limit.
size_t Heap::headroom() const {
  return settings_.max_size -
         std::min(settings_.max_size, spaces_.old_bytes() + spaces_.young.used_survivors().size);
}

// With less eden than this, the program would do little but collect; it is out of memory instead.
size_t Heap::least_eden() const {
  return std::min(sizing_.eden_size(), std::max(settings_.max_size / 64, 64 * kib));
}

void Heap::fit_eden() {
  spaces_.young.limit_eden(headroom() >= least_eden() ? std::min(headroom(), sizing_.eden_size()) : 0);
}

void Heap::note_room() {
  retained_bytes_ = spaces_.old_bytes() - bytes_outside_eden_ + spaces_.young.used_survivors().size;
  fit_eden();
}

Allocation Heap::allocate_old(size_t size, bool pinned) {
  const std::lock_guard lock(spaces_.lock);
  if (size + spaces_.young.used_eden().size > headroom()) return {};
  Allocation allocation{};
  if (size <= large_object_threshold) {
    if (!pinned && bytes_outside_eden_ + size > sizing_.eden_size()) return {};
    allocation = {static_cast<Object*>(std::memset(spaces_.blocks.allocate(size, pinned), 0, size)), true};
    if (!pinned) bytes_outside_eden_ += size;
  } else {
    // Large objects count against eden's size, but the first after a collection may be of any size.
    const size_t allocated = bytes_outside_eden_;
    if ((allocated != 0 && allocated + size > sizing_.eden_size()) || !spaces_.large.has_run_for(size))
      return {};
    allocation = spaces_.large.allocate(size);
    bytes_outside_eden_ += size;
  }
  fit_eden();
  return allocation;
}

Allocation Heap::allocate(AllocationBuffer& buffer, size_t size, bool pinned) {
  assert_heap_is_accessible();
  assert_not_in_stop();
  if (!pinned && size <= large_object_threshold) {
    Object* object =
        spaces_.young.allocate(buffer, size, settings_.uses_allocation_buffers ? allocation_buffer_size : 0);
    // A collection makes no room in an eden that critical sections have filled.
    if (object != nullptr || !spaces_.young.is_eden_crowded(large_object_threshold)) return {object, true};
  }
  const Allocation allocation = allocate_old(size, pinned);
  if (allocation.object != nullptr) buffer.bytes_taken += size;
  return allocation;
}

Object* Heap::allocate_from_reserve(size_t size) {
  const std::lock_guard lock(spaces_.lock);
  if (size > large_object_threshold || spaces_.old_bytes() > settings_.max_size + reserve_size)
    return nullptr;
  return static_cast<Object*>(std::memset(spaces_.blocks.allocate(size, false), 0, size));
}

void Heap::tenure_large_object(Object* object) {
  const std::lock_guard lock(spaces_.lock);
  spaces_.large.tenure(LargeSpace::header_of(object), old_collector_.is_marking());
}

bool Heap::had_room_for(size_t size) {
  const std::lock_guard lock(spaces_.lock);
  return retained_bytes_ + size + least_eden() <= settings_.max_size &&
         (size <= large_object_threshold || spaces_.large.has_run_for(size));
}

void Heap::touch_promotion_pages() {
  if (!wants_touching_.exchange(false, std::memory_order_relaxed)) return;
  while (!is_promotion_near_untouched_pages()) {
    AddressRange range;
    old_collector_.work([&] {
      const std::lock_guard lock(spaces_.lock);
      range = spaces_.blocks.claim_untouched(std::min(sizing_.room_to_touch(), headroom()));
      return false;
    });
    if (range.size == 0) return;
    spaces_.blocks.touch_pages(range);
  }
}

HeapStatistics Heap::statistics() {
  const std::lock_guard lock(spaces_.lock);
  HeapStatistics now = history_;
  const YoungSpace& young = spaces_.young;
  measure(now.eden, young.used_eden().size, sizing_.eden_size(), young.eden_capacity());
  measure(now.survivor, young.used_survivors().size, sizing_.survivor_size(), young.survivor_capacity());
  const size_t young_committed = now.eden.committed + now.survivor.committed;
  const size_t rest_of_initial = settings_.initial_size - std::min(settings_.initial_size, young_committed);
  measure(now.old, spaces_.old_bytes(), std::max(sizing_.marking_threshold(), rest_of_initial),
          settings_.max_size);
  // The old generation grows at eden's expense.
  for (SpaceUsage* usage : {&now.old, &now.eden, &now.survivor}) {
    const size_t excess = now.committed() - std::min(now.committed(), settings_.max_size);
    usage->committed -= std::min(excess, usage->committed - usage->used);
  }
  return now;
}

bool Heap::is_fragmented() const {
  return spaces_.blocks.occupied_bytes() - spaces_.blocks.used_bytes() > settings_.max_size / 4;
}

size_t Heap::touched_bytes() const { return spaces_.blocks.touched_bytes() + spaces_.large.touched_bytes(); }

void Heap::note_old_collection(bool was_concurrent) {
  is_cycle_open_ = false;
  sizing_.note_old_collection(spaces_.tenured_bytes(), was_concurrent);
  history_.last_full_at = monotonic_nanoseconds();
}

void Heap::collect_young_generation(Roots& roots, int64_t start, bool promotes_all) {
  const size_t eden_bytes = spaces_.young.used_eden().size, block_bytes = spaces_.blocks.used_bytes();
  scavenge(spaces_, roots, sizing_.plan_scavenge(promotes_all));
  if (promotes_all) return;
  sizing_.note_scavenge({eden_bytes, spaces_.young.used_survivors().size,
                         spaces_.blocks.used_bytes() - block_bytes, monotonic_nanoseconds() - start,
                         start - last_collection_end_});
  wants_touching_.store(!spaces_.blocks.has_touched_room_for(sizing_.room_to_touch()),
                        std::memory_order_relaxed);
}

void Heap::collect_old_generation(CollectionKind kind, Roots& roots) {
  const bool is_thorough = kind >= CollectionKind::thorough || needs_compaction_;
  old_collector_.collect_at_once(
      roots, kind == CollectionKind::last_resort || sizing_.should_clear_soft_references());
  if (is_thorough || is_fragmented()) compact(spaces_, roots);
  if (is_thorough || touched_bytes() > settings_.max_size) {
    spaces_.blocks.release_free_blocks();
    spaces_.large.release_free_runs();
  }
  needs_compaction_ = false;
  note_old_collection(false);
}

CollectionKind Heap::collect(CollectionKind kind, Roots& roots) {
  assert_world_is_stopped();
  const int64_t start = monotonic_nanoseconds();
  const OldCollector::Turn turn(old_collector_);
  if (kind == CollectionKind::young && needs_compaction_) kind = CollectionKind::full;
  const bool is_full = kind >= CollectionKind::full;
  if (is_full && old_collector_.is_marking()) {
    is_cycle_open_ = false;
    old_collector_.abandon_marking(roots);
  }
  if (is_full) old_collector_.finish_sweeping(roots);
  old_collector_.prepare_for_scavenge(roots);
  close_cycle_if_swept();

  if (settings_.verifies) verify_heap(spaces_, roots);
  collect_young_generation(roots, start, kind != CollectionKind::young);
  if (is_full) collect_old_generation(kind, roots);
  if (settings_.verifies) verify_heap(spaces_, roots);
  bytes_outside_eden_ = 0;
  note_room();

  last_collection_end_ = monotonic_nanoseconds();
  CollectorTotals& totals = is_full ? history_.full : history_.young;
  ++totals.count;
  totals.nanoseconds += last_collection_end_ - start;
  if (kind == CollectionKind::last_resort) ++history_.last_resorts;
  return kind;
}

bool Heap::is_cycle_due() {
  const std::lock_guard lock(spaces_.lock);
  return !is_cycle_open_ && spaces_.tenured_bytes() > sizing_.marking_threshold();
}

void Heap::begin_marking(Roots& roots) {
  assert_world_is_stopped();
  const int64_t start = monotonic_nanoseconds();
  is_cycle_open_ = true;
  sizing_.note_marking_began();
  old_collector_.begin_marking(roots, sizing_.should_clear_soft_references());
  history_.concurrent.nanoseconds += monotonic_nanoseconds() - start;
}

void Heap::scan_young_roots() {
  old_collector_.work([this] { return old_collector_.scan_some_young_roots(); });
}

void Heap::mark() {
  old_collector_.work([this] { return old_collector_.mark_some(); });
}

bool Heap::try_to_finish_marking(Roots& roots) {
  assert_world_is_stopped();
  const int64_t start = monotonic_nanoseconds();
  old_collector_.try_to_finish_marking(roots);
  history_.concurrent.nanoseconds += monotonic_nanoseconds() - start;
  return !old_collector_.is_marking();
}

void Heap::sweep(Roots& roots) {
  old_collector_.work([&] {
    if (old_collector_.sweep_some(roots)) return true;
    close_cycle_if_swept();
    return false;
  });
}

// Whoever ends the sweep calls this: the background thread, or a young collection.
void Heap::close_cycle_if_swept() {
  if (!is_cycle_open_ || !old_collector_.is_idle()) return;
  const std::lock_guard lock(spaces_.lock);
  note_old_collection(true);
  ++history_.concurrent.count;
  // Holes that promotion is about to fill are no reason to compact; running out of whole blocks is.
  needs_compaction_ =
      is_fragmented() && spaces_.blocks.occupied_bytes() + spaces_.large.used_bytes() > settings_.max_size;
  needs_compaction_ |= touched_bytes() > 2 * settings_.max_size;
  note_room();
}

}  // namespace fermata::vm
