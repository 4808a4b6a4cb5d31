#include "collector/pauses.hpp"

#include <fmt/core.h>

#include "logging/log.hpp"
#include "objects/core_classes.hpp"
#include "references/java_heap.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/monitors/monitor_table.hpp"
#include "runtime/redefinition/redefinition.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/events.hpp"
#include "threads/recorder_events.hpp"

namespace fermata::vm {
namespace {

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
  const char* const name = after.full.count != before.full.count               ? "Full"
                           : after.tenured_in_place != before.tenured_in_place ? "Young (In Place)"
                                                                               : "Young";
  return fmt::format("GC({}) Pause {} ({}) {}M->{}M({}M) {:.3f}ms", number, name, cause, before.used() / mib,
                     after.used() / mib, after.committed() / mib,
                     static_cast<double>(pause_between(before, after)) / 1e6);
}

void record_collection(RecorderEvents& recorder, int64_t number, const char* cause,
                       const HeapStatistics& before, const HeapStatistics& after) {
  using Collection = RecorderEvents::Collection;
  const bool is_full = after.full.count != before.full.count;
  const int64_t end = monotonic_nanoseconds(), pause = pause_between(before, after);
  recorder.ran_collection_phase(*JavaThread::current, number, is_full ? "Pause Full" : "Pause Young",
                                end - pause, end, /*is_pause=*/true);
  recorder.collected(*JavaThread::current, {number, is_full ? Collection::full : Collection::young, cause,
                                            end - pause, pause, pause, before.whole(), after.whole()});
}

}  // namespace

int64_t Pauses::next_collection_number() {
  assert_world_is_stopped();
  return collections_begun_++;
}

void Pauses::report_clearing(JavaThread& thread, RuntimeRoots& roots, bool has_marked) {
  if (has_marked) parties_.unloading_pacer.note_marking();
  events.weak_roots_cleared(has_marked);
  const bool has_pending = parties_.pending_references.has_any();
  if (!has_pending && roots.unloaded_names.empty()) return;
  const BlockedScope blocked(thread);
  if (has_pending) parties_.pending_references.announce();
  for (const std::string& name : std::exchange(roots.unloaded_names, {}))
    write_log(LogTopic::class_unload, "unloading class " + name);
}

void Pauses::set_soft_clock() {
  assert_world_is_stopped();
  if (soft_clock_ == nullptr) {
    Class* const klass = find_loaded_class(core.boot_loader, "java/lang/ref/SoftReference");
    if (klass == nullptr) return;
    soft_clock_ = klass->mirror_object->address<int64_t>(klass->find_field("clock", "J")->offset);
  }
  *soft_clock_ = java_heap->soft_clock();
}

std::string Pauses::collect_during_stop(CollectionKind kind, const char* cause, RuntimeRoots& roots) {
  const HeapStatistics before = java_heap->statistics();
  for_each_thread([](JavaThread& each) { each.carrier.allocation_buffer.retire(); });
  deflate_idle_monitors();
  if (kind >= CollectionKind::full) free_unused_definitions();
  const PoolUsages usages = parties_.pools.measure();
  events.collecting(/*has_finished=*/false);
  java_heap->collect(kind, roots);
  events.collecting(/*has_finished=*/true);
  set_soft_clock();
  const HeapStatistics after = java_heap->statistics();
  parties_.history.record(kind >= CollectionKind::full ? Collected::everything : Collected::young, cause,
                          pause_between(before, after), usages);
  const int64_t number = next_collection_number();
  if (RecorderEvents* recorder = active_recorder())
    record_collection(*recorder, number, cause, before, after);
  return is_logged(LogTopic::gc) ? describe_collection(number, cause, before, after) : std::string();
}

bool Pauses::collect(JavaThread& thread, CollectionKind kind, const char* cause) {
  const HeapStatistics seen = java_heap->statistics();
  const auto is_done = [&] { return is_done_already(kind, seen, java_heap->statistics()); };
  const bool is_young = kind == CollectionKind::young;
  if (is_young && !young_request_.take_or_await(thread, is_done)) return false;
  RuntimeRoots roots(parties_.helpers);
  std::optional<std::string> log_line;
  if (kind >= CollectionKind::full) events.full_collection(thread, /*has_collected=*/false);
  stop_the_world(thread, kind < CollectionKind::full ? "GenCollectForAllocation" : "GenCollectFull", [&] {
    if (is_young) young_request_.give_back();
    if (!is_done()) log_line = collect_during_stop(kind, cause, roots);
  });
  if (is_young) young_request_.wake_waiters(thread);
  if (!log_line) return false;
  report_clearing(thread, roots, kind >= CollectionKind::full);
  if (!log_line->empty() || kind >= CollectionKind::full) {
    const BlockedScope blocked(thread);
    if (!log_line->empty()) write_log(LogTopic::gc, *log_line);
    if (kind >= CollectionKind::thorough) java_heap->release_free_memory(true);
    if (kind >= CollectionKind::full) parties_.malloc_trimmer.trim_now();
  }
  if (kind >= CollectionKind::full) events.full_collection(thread, /*has_collected=*/true);
  return true;
}

}  // namespace fermata::vm
