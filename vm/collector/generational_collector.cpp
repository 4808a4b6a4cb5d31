#include "collector/generational_collector.hpp"

#include <algorithm>
#include <deque>

#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm {

GenerationalCollector& java_collector = immortal<GenerationalCollector>();

void GenerationalCollector::collect(JavaThread& thread, CollectionKind kind, const char* cause) {
  if (!pauses_.collect(thread, kind, cause) || kind != CollectionKind::young) return;
  page_toucher_.wake_if_needed(thread);
  cycle_thread_.wake_if_needed(thread);
}

void GenerationalCollector::do_upkeep(JavaThread& thread) {
  page_toucher_.wake_if_needed(thread);
  const BlockedScope blocked(thread);
  java_heap->do_upkeep();
}

// False if the system has no thread to run it.
bool GenerationalCollector::await_new_cycle(JavaThread& thread, CycleRequest request) {
  cycle_thread_.await_cycle(thread, cycle_thread_.request_cycle(thread, request));
  return cycle_thread_.has_thread();
}

void GenerationalCollector::collect_on_request(JavaThread& thread, const char* cause) {
  if (!options.is_explicit_gc_concurrent || !await_new_cycle(thread, {cause, true}))
    return collect(thread, CollectionKind::thorough, cause);
  const BlockedScope blocked(thread);
  java_heap->release_free_memory(true);
  parties_.malloc_trimmer.trim_now();
}

void GenerationalCollector::stop_with_instances_of(JavaThread& thread, const char* name, const Class* klass,
                                                   FunctionRef<void(std::span<const Handle>)> operation) {
  // Emptying a larger nursery is quicker than walking it.
  constexpr size_t most_nursery_to_walk = 256 * kib;
  if (java_heap->statistics().eden.used > most_nursery_to_walk)
    collect(thread, CollectionKind::young, "Heap Inspection Initiated GC");
  std::deque<Handle> found;
  const auto keep = [&](Object* object) { found.emplace_back(thread.handles.locals.add(object)); };
  Census census = java_heap->begin_census(klass);
  while (census.advance(keep)) thread.poll();
  stop_the_world(thread, name, [&] {
    for_each_thread([](JavaThread& each) { each.carrier.allocation_buffer.retire(); });
    census.finish(keep);
    std::vector<Handle> instances(found.begin(), found.end());
    const auto address = [](Handle handle) { return handle.get().get(); };
    std::ranges::sort(instances, {}, address);
    instances.erase(std::ranges::unique(instances, {}, address).begin(), instances.end());
    operation(instances);
  });
}

// In the blocked state. Where the cycle has no work to share, as in a long list, the thread waits instead.
void GenerationalCollector::help_cycle(uint32_t cycle, int64_t nanoseconds) {
  RuntimeRoots roots(parties_.helpers);
  const int64_t deadline = deadline_after(1, nanoseconds);
  if (!java_heap->help_cycle(roots, deadline)) cycle_thread_.await_cycle_until(cycle, deadline);
}

// A large object pays as often as the buffers that it could have filled, or until the marking has caught up.
void GenerationalCollector::assist(JavaThread& thread, size_t size) {
  constexpr size_t bytes_per_slice = 16 * kib;
  const int64_t start = monotonic_nanoseconds();
  for (size_t paid = 0; paid < size; paid += bytes_per_slice) {
    const int64_t nanoseconds = java_heap->assist_nanoseconds();
    if (nanoseconds == 0) break;
    const BlockedScope blocked(thread);
    const uint32_t latest = cycle_thread_.latest_cycle();
    help_cycle(cycle_thread_.is_over(latest) ? latest + 1 : latest, nanoseconds);
  }
  parties_.waits.note(thread, AllocationWait::assist, monotonic_nanoseconds() - start, size);
}

void GenerationalCollector::help_until_there_is_room(JavaThread& thread, uint32_t cycle, size_t size) {
  constexpr int64_t nanoseconds_between_looks = 100'000;
  while (!cycle_thread_.is_over(cycle) && !java_heap->had_room_for(size)) {
    const BlockedScope blocked(thread);
    help_cycle(cycle, nanoseconds_between_looks);
  }
}

// Only the threads that need memory wait for a cycle, where all would for a full collection. A cycle that is
// in progress keeps what has died since it began, so a new one may still make room.
void GenerationalCollector::apply(JavaThread& thread, Remedy remedy, size_t size) {
  constexpr const char* cause = "Allocation Failure";
  switch (remedy) {
    case Remedy::young: return collect(thread, CollectionKind::young, cause);
    case Remedy::cycle_in_progress:
      return help_until_there_is_room(thread, cycle_thread_.latest_cycle(), size);
    case Remedy::new_cycle:
      return help_until_there_is_room(thread, cycle_thread_.request_cycle(thread, {"Allocation Stall"}),
                                      size);
    case Remedy::full: return collect(thread, CollectionKind::full, cause);
    case Remedy::last_resort: return collect(thread, CollectionKind::last_resort, cause);
  }
}

// Losing the freed memory to other threads is no reason to give up; only a heap that stays full is.
Allocation GenerationalCollector::collect_and_allocate(JavaThread& thread, size_t size, bool pinned) {
  std::optional<int64_t> stalled_at;
  for (Remedy remedy = Remedy::young;;) {
    apply(thread, remedy, size);
    const bool has_room = java_heap->had_room_for(size);
    if (!has_room && remedy != Remedy::last_resort) {
      if (!stalled_at) stalled_at = monotonic_nanoseconds();
      java_heap->note_stall(size);
      remedy = static_cast<Remedy>(static_cast<int>(remedy) + 1);
      continue;
    }
    // Before the allocation, since writing the log may reach a safepoint.
    if (stalled_at)
      parties_.waits.note(thread, AllocationWait::stall,
                          monotonic_nanoseconds() - *std::exchange(stalled_at, {}), size);
    if (!has_room) return {};
    const Allocation allocation = java_heap->allocate(thread.carrier.allocation_buffer, size, pinned);
    if (allocation.object != nullptr) return allocation;
    remedy = Remedy::young;
  }
}

// Most of these collections are young ones, because that is what moves the most objects.
void GenerationalCollector::collect_for_stress(JavaThread& thread) {
  constexpr size_t young_per_thorough = 256;
  const size_t count =
      stressed_allocations_.fetch_add(1, std::memory_order_relaxed) + 1;  // Pairs only with itself.
  if (count % options.collect_every != 0) return;
  const bool is_thorough = count / options.collect_every % young_per_thorough == 0;
  collect(thread, is_thorough ? CollectionKind::thorough : CollectionKind::young, "Stress");
}

void GenerationalCollector::note_new_class(JavaThread& thread) {
  const UnloadingPacer::Advice advice = parties_.unloading_pacer.advise();
  if (advice == UnloadingPacer::Advice::go_on) return;
  const uint32_t cycle = cycle_thread_.request_cycle(thread, {"Metadata GC Threshold"});
  if (advice == UnloadingPacer::Advice::await_cycle) cycle_thread_.await_cycle(thread, cycle);
}

size_t GenerationalCollector::unload_classes(JavaThread& thread, MetadataSpace space, bool is_last_resort) {
  if (is_last_resort) {
    collect(thread, CollectionKind::last_resort, "Metadata GC Clear Soft References");
  } else if (const char* cause = "Metadata GC Threshold"; !await_new_cycle(thread, {cause})) {
    collect(thread, CollectionKind::full, cause);
  }
  const MemoryPool pool = space == MetadataSpace::metaspace ? pools::metaspace : pools::class_space;
  return history().last(Generation::old).after[pool].used;
}

}  // namespace fermata::vm
