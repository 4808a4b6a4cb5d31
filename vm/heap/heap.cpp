// The heap's address space and its limit, and the collections that keep to it.
//
// -Xmx bounds the bytes in use over all spaces. Each space reserves more addresses than that, so that
// promotion never fails and immovable objects do not fragment the heap to death.
#include "heap/heap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "heap/old_collector.hpp"
#include "heap/sizing.hpp"
#include "options/options.hpp"
#include "platform/address_space.hpp"

namespace fermata::vm {
namespace {

static_assert(large_object_threshold == BlockSpace::max_object_size);

// Small enough to be zeroed between two polls, and to stay in the first-level cache until it is used.
constexpr size_t allocation_buffer_size = 8 * kib;

Spaces& spaces = immortal<Spaces>();
OldCollector* old_collector = nullptr;

// Written during stops, or with the spaces' lock. The background thread uses them only with its turn.
Sizing* sizing = nullptr;
HeapStatistics history;
size_t retained_bytes = 0;  // In use after the last collection.
int64_t last_collection_end = 0;
bool is_cycle_open = false, needs_compaction = false;
size_t bytes_outside_eden = 0;  // Of new objects since the last collection that count against its size.

// A hint for the background thread, with no partner.
std::atomic<bool> wants_touching{false};

// What eden may use of the heap's limit.
size_t headroom() {
  return options.max_heap_size -
         std::min(options.max_heap_size, spaces.old_bytes() + spaces.young.used_survivors().size);
}

// With less eden than this, the program would do little but collect; it is out of memory instead.
size_t least_eden() { return std::min(sizing->eden_size(), std::max(options.max_heap_size / 64, 64 * kib)); }

void fit_eden() {
  spaces.young.limit_eden(headroom() >= least_eden() ? std::min(headroom(), sizing->eden_size()) : 0);
}

Allocation allocate_old(size_t size, bool pinned) {
  const std::lock_guard lock(spaces.lock);
  if (size + spaces.young.used_eden().size > headroom()) return {};
  Allocation allocation{};
  if (size <= large_object_threshold) {
    if (!pinned && bytes_outside_eden + size > sizing->eden_size()) return {};
    allocation = {static_cast<Object*>(std::memset(spaces.blocks.allocate(size, pinned), 0, size)), true};
    if (!pinned) bytes_outside_eden += size;
  } else {
    // Large objects count against eden's size, but the first after a collection may be of any size.
    const size_t allocated = bytes_outside_eden;
    if ((allocated != 0 && allocated + size > sizing->eden_size()) || !spaces.large.has_run_for(size))
      return {};
    const auto [object, is_zeroed] = spaces.large.allocate(size);
    allocation = {object, is_zeroed};
    bytes_outside_eden += size;
  }
  fit_eden();
  return allocation;
}

bool is_fragmented() {
  return spaces.blocks.occupied_bytes() - spaces.blocks.used_bytes() > options.max_heap_size / 4;
}

size_t touched_bytes() { return spaces.blocks.touched_bytes() + spaces.large.touched_bytes(); }

void measure(SpaceUsage& usage, size_t used, size_t committed, size_t max) {
  usage.used = used;
  usage.max = std::max(max, used);
  usage.committed = std::clamp(committed, used, usage.max);
}

HeapStatistics measure_spaces() {
  HeapStatistics now = history;
  const YoungSpace& young = spaces.young;
  measure(now.eden, young.used_eden().size, sizing->eden_size(), young.eden_capacity());
  measure(now.survivor, young.used_survivors().size, sizing->survivor_size(), young.survivor_capacity());
  const size_t young_committed = now.eden.committed + now.survivor.committed;
  const size_t rest_of_initial =
      options.initial_heap_size - std::min(options.initial_heap_size, young_committed);
  measure(now.old, spaces.old_bytes(), std::max(sizing->marking_threshold(), rest_of_initial),
          options.max_heap_size);
  // The old generation grows at eden's expense.
  for (SpaceUsage* usage : {&now.old, &now.eden, &now.survivor}) {
    const size_t excess = now.committed() - std::min(now.committed(), options.max_heap_size);
    usage->committed -= std::min(excess, usage->committed - usage->used);
  }
  return now;
}

void note_room() {
  retained_bytes = spaces.old_bytes() - bytes_outside_eden + spaces.young.used_survivors().size;
  fit_eden();
}

void note_old_collection(bool was_concurrent) {
  is_cycle_open = false;
  sizing->note_old_collection(spaces.tenured_bytes(), was_concurrent);
  history.last_full_at = monotonic_nanoseconds();
}

// Whoever ends the sweep calls this: the background thread, or a young collection.
void close_cycle_if_swept() {
  if (!is_cycle_open || !old_collector->is_idle()) return;
  const std::lock_guard lock(spaces.lock);
  note_old_collection(true);
  ++history.concurrent.count;
  // Holes that promotion is about to fill are no reason to compact; running out of whole blocks is.
  needs_compaction =
      is_fragmented() && spaces.blocks.occupied_bytes() + spaces.large.used_bytes() > options.max_heap_size;
  needs_compaction |= touched_bytes() > 2 * options.max_heap_size;
  note_room();
}

void collect_young_generation(Roots& roots, int64_t start, bool promotes_all) {
  const size_t eden_bytes = spaces.young.used_eden().size, block_bytes = spaces.blocks.used_bytes();
  scavenge(spaces, roots, sizing->plan_scavenge(promotes_all));
  if (promotes_all) return;
  sizing->note_scavenge({eden_bytes, spaces.young.used_survivors().size,
                         spaces.blocks.used_bytes() - block_bytes, monotonic_nanoseconds() - start,
                         start - last_collection_end});
  wants_touching.store(!spaces.blocks.has_touched_room_for(sizing->room_to_touch()),
                       std::memory_order_relaxed);
}

void collect_old_generation(CollectionKind kind, Roots& roots) {
  const bool is_thorough = kind >= CollectionKind::thorough || needs_compaction;
  old_collector->collect_at_once(
      roots, kind == CollectionKind::last_resort || sizing->should_clear_soft_references());
  if (is_thorough || is_fragmented()) compact(spaces, roots);
  if (is_thorough || touched_bytes() > options.max_heap_size) {
    spaces.blocks.release_free_blocks();
    spaces.large.release_free_runs();
  }
  needs_compaction = false;
  note_old_collection(false);
}

// With waste and tables, a full heap takes more than its limit. Under `ulimit -v` it gets as much of that as
// leaves room for the rest of the process.
size_t expected_footprint(size_t limit) {
  constexpr size_t for_the_rest = 768 * mib;
  const size_t room = address_space_limit() - std::min(address_space_limit(), for_the_rest);
  const size_t waste = std::min(limit / 4, limit / 16 + 512 * mib);
  return std::clamp(room, limit, limit + waste + options.young_size);
}

}  // namespace

void create_heap() {
  const auto pages = [](size_t size) { return align_up(size, huge_page_size); };
  const size_t limit = std::min(options.max_heap_size, 1024 * 1024 * gib);
  const size_t young_size = align_up(options.young_size, BlockSpace::block_size);
  const size_t block_size = pages(3 * limit + 64 * mib), large_size = pages(4 * limit + 64 * mib);
  const size_t total = pages(young_size) + block_size + large_size;
  char* start = reserve_addresses(huge_page_size + total + total / cards::span);
  const auto refuse = [] {
    throw StartupError{fmt::format("Could not reserve address space for a heap of {} MiB; try a smaller -Xmx",
                                   options.max_heap_size / mib)};
  };
  if (start == nullptr || !set_aside_for_growth(expected_footprint(limit))) refuse();
  start += -reinterpret_cast<uintptr_t>(start) % huge_page_size;
  cards::biased_table =
      reinterpret_cast<uintptr_t>(start + total) - reinterpret_cast<uintptr_t>(start) / cards::span;
  SpaceMemory young_memory;
  young_memory.initialize({start, pages(young_size)});
  if (!young_memory.commit(young_size)) refuse();
  spaces.young.initialize({start, young_size});
  spaces.blocks.initialize({start + pages(young_size), block_size});
  spaces.large.initialize({start + pages(young_size) + block_size, large_size});
  old_collector = new OldCollector(spaces, (2 * limit + 64 * mib) / sizeof(Object));
  sizing = new Sizing(spaces.young.eden_capacity(), spaces.young.survivor_capacity());
  last_collection_end = monotonic_nanoseconds();
  fit_eden();
}

void remember_for_marking(Object* object) noexcept {
  if (is_marking) old_collector->remember(object);
}

bool is_eden_near_untouched_pages() { return spaces.young.is_near_untouched_pages(); }
void touch_next_eden_pages() { spaces.young.touch_next_pages(); }

void touch_large_object(Object* object, bool with_elements) {
  LargeSpace::Header& header = LargeSpace::header_of(object);
  const AddressRange run{reinterpret_cast<char*>(&header), header.size};
  with_elements ? touch_pages(run) : touch_cards(run);
  spaces.large.prepare_after(run);
}

bool is_in_young_space(const Object* object) { return spaces.young.contains(object); }

Allocation allocate_in_heap(AllocationBuffer& buffer, size_t size, bool pinned) {
  if (!pinned && size <= large_object_threshold) {
    Object* object =
        spaces.young.allocate(buffer, size, options.collect_every != 0 ? 0 : allocation_buffer_size);
    // A collection makes no room in an eden that critical sections have filled.
    if (object != nullptr || !spaces.young.is_eden_crowded(large_object_threshold)) return {object, true};
  }
  const Allocation allocation = allocate_old(size, pinned);
  if (allocation.object != nullptr) buffer.bytes_taken += size;
  return allocation;
}

Object* allocate_from_reserve(size_t size) {
  const std::lock_guard lock(spaces.lock);
  if (size > large_object_threshold || spaces.old_bytes() > options.max_heap_size + mib) return nullptr;
  return static_cast<Object*>(std::memset(spaces.blocks.allocate(size, false), 0, size));
}

void tenure_large_object(Object* object) {
  const std::lock_guard lock(spaces.lock);
  spaces.large.tenure(LargeSpace::header_of(object));
}

bool heap_had_room_for(size_t size) {
  const std::lock_guard lock(spaces.lock);
  return retained_bytes + size + least_eden() <= options.max_heap_size &&
         (size <= large_object_threshold || spaces.large.has_run_for(size));
}

void discard_class(std::unique_ptr<Class> klass) { old_collector->discard(std::move(klass)); }

bool is_dead(Object* string) { return spaces.blocks.contains(string) && spaces.blocks.is_dead(string); }

CollectionKind collect_heap(CollectionKind kind, Roots& roots) {
  assert_world_is_stopped();
  const int64_t start = monotonic_nanoseconds();
  const OldCollector::Turn turn(*old_collector);
  if (kind == CollectionKind::young && needs_compaction) kind = CollectionKind::full;
  const bool is_full = kind >= CollectionKind::full;
  if (is_full && is_marking) {
    is_cycle_open = false;
    old_collector->abandon_marking(roots);
  }
  if (is_full) old_collector->finish_sweeping(roots);
  old_collector->prepare_for_scavenge(roots);
  close_cycle_if_swept();

  if (options.verify_heap) verify_heap(spaces, roots);
  collect_young_generation(roots, start, kind != CollectionKind::young);
  if (is_full) collect_old_generation(kind, roots);
  if (options.verify_heap) verify_heap(spaces, roots);
  bytes_outside_eden = 0;
  note_room();

  last_collection_end = monotonic_nanoseconds();
  CollectorTotals& totals = is_full ? history.full : history.young;
  ++totals.count;
  totals.nanoseconds += last_collection_end - start;
  if (kind == CollectionKind::last_resort) ++history.last_resorts;
  return kind;
}

HeapStatistics heap_statistics() {
  const std::lock_guard lock(spaces.lock);
  return measure_spaces();
}

Census begin_census(const Class* wanted) { return {spaces, wanted}; }

Object*& pending_reference_list() { return spaces.pending_references; }

bool cycle::is_due() {
  const std::lock_guard lock(spaces.lock);
  return !is_cycle_open && spaces.tenured_bytes() > sizing->marking_threshold();
}

void cycle::begin_marking(Roots& roots) {
  assert_world_is_stopped();
  const int64_t start = monotonic_nanoseconds();
  is_cycle_open = true;
  sizing->note_marking_began();
  old_collector->begin_marking(roots, sizing->should_clear_soft_references());
  history.concurrent.nanoseconds += monotonic_nanoseconds() - start;
}

void cycle::scan_young_roots() {
  old_collector->work([] { return old_collector->scan_some_young_roots(); });
}

void cycle::mark() {
  old_collector->work([] { return old_collector->mark_some(); });
}

bool cycle::try_to_finish_marking(Roots& roots) {
  assert_world_is_stopped();
  const int64_t start = monotonic_nanoseconds();
  old_collector->try_to_finish_marking(roots);
  history.concurrent.nanoseconds += monotonic_nanoseconds() - start;
  return !is_marking;
}

void cycle::sweep(Roots& roots) {
  old_collector->work([&] {
    if (old_collector->sweep_some(roots)) return true;
    close_cycle_if_swept();
    return false;
  });
}

bool is_promotion_near_untouched_pages() { return wants_touching.load(std::memory_order_relaxed); }

void touch_promotion_pages() {
  if (!wants_touching.exchange(false, std::memory_order_relaxed)) return;
  while (!is_promotion_near_untouched_pages()) {
    AddressRange range;
    old_collector->work([&] {
      const std::lock_guard lock(spaces.lock);
      range = spaces.blocks.claim_untouched(std::min(sizing->room_to_touch(), headroom()));
      return false;
    });
    if (range.size == 0) return;
    touch_pages(range);
  }
}

}  // namespace fermata::vm
