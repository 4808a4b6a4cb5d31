#include "collector/generational_collector.hpp"

#include <algorithm>
#include <deque>

#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm {

GenerationalCollector& java_collector = immortal<GenerationalCollector>();

void GenerationalCollector::collect(JavaThread& thread, CollectionKind kind, const char* cause) {
  if (pauses_.collect(thread, kind, cause) == CollectionKind::young) cycle_thread_.wake_if_needed(thread);
}

void GenerationalCollector::collect_on_request(JavaThread& thread, const char* cause) {
  if (options.disable_explicit_gc) return;
  if (options.is_explicit_gc_concurrent)
    return cycle_thread_.await_cycle(thread, cycle_thread_.request_cycle(thread, cause));
  collect(thread, CollectionKind::thorough, cause);
}

void GenerationalCollector::stop_with_instances_of(JavaThread& thread, const char* name, const Class* klass,
                                                   FunctionRef<void(std::span<const Handle>)> operation) {
  // Emptying a larger eden is quicker than walking it.
  constexpr size_t most_eden_to_walk = 16 * mib;
  if (java_heap->statistics().eden.used > most_eden_to_walk)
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

// Losing the freed memory to other threads is no reason to give up; only a heap that stays full is.
Allocation GenerationalCollector::collect_and_allocate(JavaThread& thread, size_t size, bool pinned) {
  for (CollectionKind kind = CollectionKind::young;;) {
    collect(thread, kind, "Allocation Failure");
    // Only the threads that need memory wait for a cycle, where all would for a full collection.
    if (java_heap->had_room_for(size) ||
        (kind == CollectionKind::young && cycle_thread_.await_cycle_in_progress(thread) &&
         java_heap->had_room_for(size))) {
      const Allocation allocation = java_heap->allocate(thread.carrier.allocation_buffer, size, pinned);
      if (allocation.object != nullptr) return allocation;
      kind = CollectionKind::young;
    } else if (kind == CollectionKind::last_resort) {
      return {};
    } else {
      kind = kind == CollectionKind::young ? CollectionKind::full : CollectionKind::last_resort;
    }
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
  const uint32_t cycle = cycle_thread_.request_cycle(thread, "Metadata GC Threshold");
  if (advice == UnloadingPacer::Advice::await_cycle) cycle_thread_.await_cycle(thread, cycle);
}

size_t GenerationalCollector::unload_classes(JavaThread& thread, MetadataSpace space, bool is_last_resort) {
  collect(thread, is_last_resort ? CollectionKind::last_resort : CollectionKind::full,
          is_last_resort ? "Metadata GC Clear Soft References" : "Metadata GC Threshold");
  const MemoryPool pool = space == MetadataSpace::metaspace ? pools::metaspace : pools::class_space;
  return history().last(Generation::old).after[pool].used;
}

}  // namespace fermata::vm
