// Asking for garbage collection, and which collection answers each kind of shortage.
#pragma once

#include "collector/cycle_thread.hpp"
#include "collector/page_toucher.hpp"
#include "runtime/allocation/collector.hpp"

namespace fermata::vm {

class GenerationalCollector final : public Collector {
 public:
  // Collects in one stop, unless another thread does as much first. `cause` is a literal.
  void collect(JavaThread& thread, CollectionKind kind, const char* cause);
  // For System.gc and its like. Returns when a whole cycle has passed, or as the options say a full
  // collection.
  void collect_on_request(JavaThread& thread, const char* cause);

  // Runs `operation` in a stop, with every instance of the class, and perhaps some dead ones. Most of the
  // search is done before that stop. The handles are local references of `thread`.
  void stop_with_instances_of(JavaThread& thread, const char* name, const Class* klass,
                              FunctionRef<void(std::span<const Handle>)> operation);

  Allocation collect_and_allocate(JavaThread& thread, size_t size, bool pinned) override;
  void assist(JavaThread& thread, size_t size) override;
  void do_upkeep(JavaThread& thread) override;
  void collect_for_stress(JavaThread& thread) override;
  void note_new_class(JavaThread& thread) override;
  size_t unload_classes(JavaThread& thread, MetadataSpace space, bool is_last_resort) override;

  MemoryPools& pools() { return parties_.pools; }
  CollectionHistory& history() { return parties_.history; }
  PendingReferences& pending_references() { return parties_.pending_references; }
  AllocationWaits& waits() { return parties_.waits; }
  CycleThread& cycle_thread() { return cycle_thread_; }

 private:
  // What a thread tries when the heap has no room, in order.
  enum class Remedy : uint8_t { young, cycle_in_progress, new_cycle, full, last_resort };

  bool await_new_cycle(JavaThread& thread, CycleRequest request);
  void apply(JavaThread& thread, Remedy remedy, size_t size);
  void help_until_there_is_room(JavaThread& thread, uint32_t cycle, size_t size);
  void help_cycle(uint32_t cycle, int64_t nanoseconds);

  CollectionParties parties_;
  Pauses pauses_{parties_};
  CycleThread cycle_thread_{parties_, pauses_};
  PageToucher page_toucher_;
  std::atomic<size_t> stressed_allocations_{0};
};

// That of the running program, which collects java_heap.
extern GenerationalCollector& java_collector;

}  // namespace fermata::vm
