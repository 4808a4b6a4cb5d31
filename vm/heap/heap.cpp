// The heap's address space, and the policy that decides how much to allocate and what to collect.
//
// -Xmx bounds the bytes in use over all spaces. Each space reserves more addresses than that, so that
// promotion never fails and immovable objects do not fragment the heap to death.
#include "heap/heap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "heap/spaces.hpp"
#include "support/options.hpp"
#include "support/system.hpp"

namespace fermata::vm {

namespace {

static_assert(large_object_threshold == BlockSpace::max_object_size);

// Small enough to be zeroed between two polls.
constexpr size_t allocation_buffer_size = 16 * kib;

Spaces& spaces = immortal<Spaces>();
std::mutex old_generation_lock;  // Taken only in the running state, so a stop finds it free.

// Written only during stops.
size_t retained_bytes = 0;       // In use after the last collection.
size_t live_bytes = 0;           // In use after the last full collection.
size_t full_collection_due = 0;  // At this many tenured bytes.
HeapStatistics history;

size_t large_bytes_since_collection = 0;

size_t old_bytes() { return spaces.blocks.used_bytes() + spaces.large.used_bytes(); }
size_t tenured_bytes() { return spaces.blocks.used_bytes() + spaces.large.old_bytes(); }

// What eden may use of the heap's limit.
size_t headroom() {
  return options.max_heap_size -
         std::min(options.max_heap_size, old_bytes() + spaces.young.used_survivors().size);
}

// With less eden than this, the program would do little but collect; it is out of memory instead.
size_t least_eden() {
  return std::min(spaces.young.eden_capacity(), std::max(options.max_heap_size / 64, 64 * kib));
}

void fit_eden() { spaces.young.limit_eden(headroom() >= least_eden() ? headroom() : 0); }

void schedule_full_collection() {
  const size_t limit = options.max_heap_size, live = std::min(live_bytes, limit);
  const size_t latest = std::max(limit - options.young_size, live + (limit - live) / 2);
  full_collection_due = std::min(std::max(options.initial_heap_size, 2 * live), latest);
}

Allocation allocate_old(size_t size) {
  const std::lock_guard lock(old_generation_lock);
  if (size + spaces.young.used_eden().size > headroom()) return {};
  Allocation allocation{};
  if (size <= large_object_threshold) {
    allocation = {static_cast<Object*>(std::memset(spaces.blocks.allocate(size, true), 0, size)), true};
  } else {
    // Large objects count against eden's size, but the first after a collection may be of any size.
    const size_t allocated = large_bytes_since_collection;
    if ((allocated != 0 && allocated + size > spaces.young.eden_capacity()) ||
        !spaces.large.has_run_for(size)) {
      return {};
    }
    const auto [object, is_zeroed] = spaces.large.allocate(size);
    allocation = {object, is_zeroed};
    large_bytes_since_collection += size;
  }
  fit_eden();
  return allocation;
}

void collect_old_generation(CollectionKind kind, Roots& roots) {
  const size_t limit = options.max_heap_size;
  const bool is_thorough = kind >= CollectionKind::thorough;
  mark_and_sweep(spaces, roots, kind == CollectionKind::last_resort || live_bytes > limit / 4 * 3);
  if (is_thorough || spaces.blocks.occupied_bytes() - spaces.blocks.used_bytes() > limit / 4)
    compact(spaces, roots);
  if (is_thorough || spaces.blocks.touched_bytes() + spaces.large.touched_bytes() > limit) {
    spaces.blocks.release_free_blocks();
    spaces.large.release_free_runs();
  }
  live_bytes = old_bytes();
  schedule_full_collection();
}

void measure(SpaceUsage& usage, size_t used, size_t committed, size_t max) {
  usage.used = used;
  usage.max = std::max(max, used);
  usage.committed = std::clamp(committed, used, usage.max);
  usage.peak_used = std::max(usage.peak_used, used);
}

HeapStatistics measure_spaces() {
  HeapStatistics now = history;
  const YoungSpace& young = spaces.young;
  measure(now.eden, young.used_eden().size, young.eden_capacity(), young.eden_capacity());
  measure(now.survivor, young.used_survivors().size, young.survivor_capacity(), young.survivor_capacity());
  measure(now.old, old_bytes(), full_collection_due, options.max_heap_size);
  // The old generation grows at eden's expense.
  for (SpaceUsage* usage : {&now.old, &now.eden, &now.survivor}) {
    const size_t excess = now.committed() - std::min(now.committed(), options.max_heap_size);
    usage->committed -= std::min(excess, usage->committed - usage->used);
  }
  return now;
}

}  // namespace

void create_heap() {
  const auto blocks = [](size_t size) { return align_up(size, BlockSpace::block_size); };
  const size_t limit = std::min(options.max_heap_size, 1024 * 1024 * gib);
  const size_t young_size = blocks(options.young_size);
  const size_t block_size = blocks(3 * limit + 64 * mib), large_size = blocks(4 * limit + 64 * mib);
  const size_t total = young_size + block_size + large_size;
  char* const start = reserve_memory(total + total / cards::span);
  if (start == nullptr) {
    throw StartupError{fmt::format("Could not reserve address space for a heap of {} MiB; try a smaller -Xmx",
                                   options.max_heap_size / mib)};
  }
  spaces.young.initialize({start, young_size});
  spaces.blocks.initialize({start + young_size, block_size});
  spaces.large.initialize({start + young_size + block_size, large_size});
  cards::biased_table =
      reinterpret_cast<uintptr_t>(start + total) - reinterpret_cast<uintptr_t>(start) / cards::span;
  schedule_full_collection();
}

Allocation allocate_in_heap(AllocationBuffer& buffer, size_t size, bool pinned) {
  if (!pinned && size <= large_object_threshold) {
    return {spaces.young.allocate(buffer, size, options.collect_every != 0 ? 0 : allocation_buffer_size),
            true};
  }
  const Allocation allocation = allocate_old(size);
  if (allocation.object != nullptr) buffer.bytes_taken += size;
  return allocation;
}

Object* allocate_from_reserve(size_t size) {
  const std::lock_guard lock(old_generation_lock);
  if (size > large_object_threshold || old_bytes() > options.max_heap_size + mib) return nullptr;
  return static_cast<Object*>(std::memset(spaces.blocks.allocate(size, false), 0, size));
}

void tenure_large_object(Object* object) {
  const std::lock_guard lock(old_generation_lock);
  spaces.large.tenure(LargeSpace::header_of(object));
}

bool heap_had_room_for(size_t size) {
  const std::lock_guard lock(old_generation_lock);
  return retained_bytes + size + least_eden() <= options.max_heap_size &&
         (size <= large_object_threshold || spaces.large.has_run_for(size));
}

CollectionKind collect_heap(CollectionKind kind, Roots& roots) {
  const int64_t start = monotonic_nanoseconds();
  history = measure_spaces();
  if (options.verify_heap) verify_heap(spaces, roots);
  if (kind == CollectionKind::young) {
    scavenge(spaces, roots, false);
    if (tenured_bytes() > full_collection_due) kind = CollectionKind::full;
  }
  if (kind != CollectionKind::young) {
    scavenge(spaces, roots, true);
    collect_old_generation(kind, roots);
  }
  if (options.verify_heap) verify_heap(spaces, roots);
  retained_bytes = old_bytes() + spaces.young.used_survivors().size;
  large_bytes_since_collection = 0;
  fit_eden();

  const int64_t end = monotonic_nanoseconds();
  CollectorTotals& totals = kind == CollectionKind::young ? history.young : history.full;
  ++totals.count;
  totals.nanoseconds += end - start;
  history.survivor.used_after_collection = spaces.young.used_survivors().size;
  if (kind != CollectionKind::young) {
    history.old.used_after_collection = old_bytes();
    history.last_full_at = end;
  }
  if (kind == CollectionKind::last_resort) ++history.last_resorts;
  return kind;
}

HeapStatistics heap_statistics() {
  const std::lock_guard lock(old_generation_lock);
  return measure_spaces();
}

Object*& pending_reference_list() { return spaces.pending_references; }

}  // namespace fermata::vm
