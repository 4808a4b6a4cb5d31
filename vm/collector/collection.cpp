#include "collector/collection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "collector/collection_cycle.hpp"
#include "collector/collection_history.hpp"
#include "collector/collection_roots.hpp"
#include "logging/log.hpp"
#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "runtime/monitors/monitors.hpp"
#include "runtime/redefinition/redefinition.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/events.hpp"

namespace fermata::vm {
namespace {

// Bytes of metaspace between two markings, at least: far from its limit, and near it.
constexpr size_t usual_metadata_allowance = 4 * mib, least_metadata_allowance = 256 * kib;

// Relaxed throughout, with no partners: these only decide when to collect.
std::atomic<size_t> metadata_after_marking{0};
std::atomic<bool> has_requested_unloading{false};

int64_t collections_begun = 0;  // Changes only during stops.
Mutex<LockRank::pending_references>
    pending_list_lock;                       // Taken only in the running state, so a stop finds it free.
std::atomic<uint32_t> pending_list_version;  // The futex of the Reference Handler.

bool is_done_already(CollectionKind kind, const HeapStatistics& seen, const HeapStatistics& now) {
  if (kind == CollectionKind::last_resort) return now.last_resorts != seen.last_resorts;
  return now.full.count != seen.full.count ||
         (kind == CollectionKind::young && now.young.count != seen.young.count);
}

int64_t pause_between(const HeapStatistics& before, const HeapStatistics& after) {
  return after.young.nanoseconds + after.full.nanoseconds - before.young.nanoseconds -
         before.full.nanoseconds;
}

std::string describe_collection(int64_t number, const char* cause, const HeapStatistics& before,
                                const HeapStatistics& after) {
  return fmt::format("GC({}) Pause {} ({}) {}M->{}M({}M) {:.3f}ms", number,
                     after.full.count != before.full.count ? "Full" : "Young", cause, before.used() / mib,
                     after.used() / mib, after.committed() / mib,
                     static_cast<double>(pause_between(before, after)) / 1e6);
}

}  // namespace

int64_t next_collection_number() {
  assert_world_is_stopped();
  return collections_begun++;
}

void report_clearing(JavaThread& thread, RuntimeRoots& roots, bool has_marked) {
  if (has_marked) {
    metadata_after_marking.store(metaspace_bytes.load(std::memory_order_relaxed), std::memory_order_relaxed);
    has_requested_unloading.store(false, std::memory_order_relaxed);
  }
  const bool has_pending = has_pending_references();
  if (!has_pending && roots.unloaded_names.empty()) return;
  const BlockedScope blocked(thread);
  if (has_pending) {
    ++pending_list_version;  // Pairs with await_pending_references.
    futex_wake(pending_list_version);
  }
  for (const std::string& name : std::exchange(roots.unloaded_names, {}))
    write_log(LogTopic::class_unload, "unloading class " + name);
}

void collect_garbage(JavaThread& thread, CollectionKind kind, const char* cause, const HeapStatistics& seen) {
  RuntimeRoots roots;
  std::string log_line;
  bool has_collected = false;
  if (kind >= CollectionKind::full) events.full_collection(thread, false);
  stop_the_world(thread, kind < CollectionKind::full ? "GenCollectForAllocation" : "GenCollectFull", [&] {
    const HeapStatistics before = java_heap->statistics();
    if (is_done_already(kind, seen, before)) return;
    has_collected = true;
    for_each_thread([](JavaThread& each) { each.carrier.allocation_buffer.retire(); });
    deflate_idle_monitors();
    if (kind >= CollectionKind::full) free_unused_definitions();
    const PoolUsages usages = measure_pools();
    kind = java_heap->collect(kind, roots);
    const HeapStatistics after = java_heap->statistics();
    record_collection(kind >= CollectionKind::full ? Collected::everything : Collected::young, cause,
                      pause_between(before, after), usages);
    const int64_t number = next_collection_number();
    if (is_logged(LogTopic::gc)) log_line = describe_collection(number, cause, before, after);
  });
  if (!has_collected) return;
  report_clearing(thread, roots, kind >= CollectionKind::full);
  if (!log_line.empty()) {
    const BlockedScope blocked(thread);
    write_log(LogTopic::gc, log_line);
  }
  if (kind >= CollectionKind::full) events.full_collection(thread, true);
  if (kind == CollectionKind::young) wake_collector_if_needed(thread);
}

void collect_on_request(JavaThread& thread, const char* cause) {
  if (options.disable_explicit_gc) return;
  if (options.is_explicit_gc_concurrent) return await_cycle(thread, request_cycle(thread, cause));
  collect_garbage(thread, CollectionKind::thorough, cause, java_heap->statistics());
}

void unload_classes_if_due(JavaThread& thread) {
  constexpr const char* cause = "Metadata GC Threshold";
  const size_t total = metaspace_bytes.load(std::memory_order_relaxed);
  const size_t live = metadata_after_marking.load(std::memory_order_relaxed);
  // Reaching the limit would cost a full collection.
  const size_t half_of_room = std::max((options.max_metaspace_size - live) / 2, least_metadata_allowance);
  const size_t allowance = std::min(std::max(usual_metadata_allowance, live), half_of_room);
  const size_t threshold = std::max(live + allowance, options.metaspace_size);
  if (total <= threshold) return;
  if (!has_requested_unloading.exchange(true, std::memory_order_relaxed)) {
    request_cycle(thread, cause);
  } else if (total > threshold + allowance) {
    await_cycle(thread, request_cycle(thread, cause));  // Classes are coming faster than cycles end.
  }
}

void stop_with_instances_of(JavaThread& thread, const char* name, const Class* klass,
                            FunctionRef<void(std::span<const Handle>)> operation) {
  // Emptying a larger eden is quicker than walking it.
  constexpr size_t most_eden_to_walk = 16 * mib;
  if (const HeapStatistics heap = java_heap->statistics(); heap.eden.used > most_eden_to_walk)
    collect_garbage(thread, CollectionKind::young, "Heap Inspection Initiated GC", heap);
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

Ref take_pending_references() {
  const std::lock_guard lock(pending_list_lock);
  return std::exchange(java_heap->pending_references(), nullptr);
}

bool has_pending_references() {
  const std::lock_guard lock(pending_list_lock);
  return java_heap->pending_references() != nullptr;
}

void await_pending_references(JavaThread& thread) {
  while (!has_pending_references()) {
    // Pairs with report_clearing. No stop can come between the look at the list and this.
    const uint32_t version = pending_list_version;
    const BlockedScope blocked(thread);
    futex_wait(pending_list_version, version);
  }
}

}  // namespace fermata::vm
