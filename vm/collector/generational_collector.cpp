#include "collector/generational_collector.hpp"

#include "collector/collection.hpp"
#include "collector/collection_cycle.hpp"
#include "collector/collection_history.hpp"
#include "options/options.hpp"
#include "references/java_heap.hpp"

namespace fermata::vm {
namespace {

class GenerationalCollector final : public Collector {
 public:
  // Losing the freed memory to other threads is no reason to give up; only a heap that stays full is.
  Allocation collect_and_allocate(JavaThread& thread, size_t size, bool pinned) override {
    for (CollectionKind kind = CollectionKind::young;;) {
      collect_garbage(thread, kind, "Allocation Failure", java_heap->statistics());
      // Only the threads that need memory wait for a cycle, where all would for a full collection.
      if (java_heap->had_room_for(size) ||
          (kind == CollectionKind::young && await_cycle_in_progress(thread) &&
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
  void collect_for_stress(JavaThread& thread) override {
    constexpr size_t young_per_thorough = 256;
    static std::atomic<size_t> allocations{0};
    const size_t count = allocations.fetch_add(1, std::memory_order_relaxed) + 1;  // Pairs only with itself.
    if (count % options.collect_every != 0) return;
    const bool is_thorough = count / options.collect_every % young_per_thorough == 0;
    collect_garbage(thread, is_thorough ? CollectionKind::thorough : CollectionKind::young, "Stress",
                    java_heap->statistics());
  }

  void note_new_class(JavaThread& thread) override { unload_classes_if_due(thread); }

  size_t unload_classes(JavaThread& thread, MetadataSpace space, bool is_last_resort) override {
    collect_garbage(thread, is_last_resort ? CollectionKind::last_resort : CollectionKind::full,
                    is_last_resort ? "Metadata GC Clear Soft References" : "Metadata GC Threshold",
                    java_heap->statistics());
    const MemoryPool pool = space == MetadataSpace::metaspace ? pools::metaspace : pools::class_space;
    return last_collection(Generation::old).after[pool].used;
  }
};

}  // namespace

Collector& generational_collector() {
  static constinit GenerationalCollector instance;
  return instance;
}

}  // namespace fermata::vm
