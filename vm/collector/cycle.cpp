#include "collector/cycle.hpp"

#include <fmt/core.h>

#include <thread>

#include "frames/frame_roots.hpp"
#include "frames/watermarks.hpp"
#include "logging/log.hpp"
#include "options/options.hpp"
#include "platform/internal_thread.hpp"
#include "references/java_heap.hpp"
#include "runtime/redefinition/redefinition.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/recorder_events.hpp"

namespace fermata::vm {
namespace {

// The other markers end when the work does. If the system has no more threads, this one does it all.
void mark(bool with_others) {
  constexpr size_t processors_per_marker = 4;
  const size_t markers = options.marking_threads != 0
                             ? options.marking_threads
                             : java_heap->settings().processors / processors_per_marker;
  const auto run_marker = [] {
    name_current_thread("GC Marker");
    java_heap->mark();
  };
  for (size_t count = 1; with_others && count < markers && start_internal_thread(run_marker);) ++count;
  java_heap->mark();
}

// In a handshake.
void keep_objects_of_frames_in_place(const JavaThread& thread) {
  for (FrameWalk walk(thread.stack); walk; walk.next()) {
    visit_frame_variables(walk, [](Object** root) { java_heap->keep_in_place(*root); });
    fermata_poll(JavaThread::current->carrier.mutator);
  }
}

std::string describe_change(std::string_view phase, size_t before, size_t after) {
  return fmt::format("{} {}M->{}M({}M)", phase, before / mib, after / mib,
                     java_heap->statistics().committed() / mib);
}

}  // namespace

void Cycle::run() {
  const SpaceUsage before = java_heap->statistics().whole();
  const ScopeExit record([&, began_at = monotonic_nanoseconds()] {
    if (RecorderEvents* recorder = active_recorder())
      recorder->collected(collector_,
                          {number_, RecorderEvents::Collection::concurrent, request_.cause, began_at,
                           paused_nanoseconds_, longest_pause_, before, java_heap->statistics().whole()});
  });
  begin_marking();
  pass_(CycleBreakpoint::after_initial_mark);
  int64_t start = monotonic_nanoseconds();
  show_stacks();
  CycleRoots::mark_globals(collector_);
  log_phase("Concurrent Scan Roots", start);
  pass_(CycleBreakpoint::before_marking);
  for (bool is_first = true; java_barrier.is_marking(); is_first = false) {
    start = monotonic_nanoseconds();
    in_background([&] { mark(is_first); });
    if (!java_barrier.is_marking()) break;
    roots_.find_unmarked_weak_roots(collector_);
    log_phase("Concurrent Mark", start);
    pass_(CycleBreakpoint::before_remark);
    if (!java_barrier.is_marking() || !try_to_finish_marking()) continue;
    sweep();
    defragment();
    java_heap->end_cycle();
    return parties_.history.record(Collected::old, request_.cause, paused_nanoseconds_, before_freeing_);
  }
  log("Concurrent Mark Abort");
}

void Cycle::in_background(FunctionRef<void()> work) {
  const BlockedScope blocked(collector_);
  work();
}

void Cycle::log(std::string_view text) {
  if (is_logged(LogTopic::gc))
    in_background([&] { write_log(LogTopic::gc, fmt::format("GC({}) {}", number_, text)); });
}

void Cycle::log_phase(std::string_view name, int64_t start, int64_t end) {
  if (RecorderEvents* recorder = active_recorder())
    recorder->ran_collection_phase(collector_, number_, name, start, end, name.starts_with("Pause"));
  log(fmt::format("{} {:.3f}ms", name, static_cast<double>(end - start) / 1e6));
}

void Cycle::pause(const char* operation, std::string_view phase, const char* young_cause,
                  FunctionRef<void()> work) {
  int64_t start = 0, end = 0;
  std::string young_line;
  stop_the_world(collector_, operation, [&] {
    if (young_cause != nullptr)
      young_line = pauses_.collect_during_stop(CollectionKind::tenuring, young_cause, roots_);
    start = monotonic_nanoseconds();
    work();
    end = monotonic_nanoseconds();
  });
  paused_nanoseconds_ += end - start;
  longest_pause_ = std::max(longest_pause_, end - start);
  if (young_cause != nullptr) pauses_.report_clearing(collector_, roots_, false);
  if (!young_line.empty()) in_background([&] { write_log(LogTopic::gc, young_line); });
  log_phase(phase, start, end);
}

void Cycle::note_threads() {
  thread_ids_.clear();
  for (const JavaThread* thread : listed_threads()) thread_ids_.push_back(thread->carrier.mutator_id);
}

// The stop has a young collection first, so that the marker never meets a young object.
void Cycle::begin_marking() {
  pause("InitialMark", fmt::format("Pause Initial Mark ({})", request_.cause), "Initial Mark", [&] {
    number_ = pauses_.next_collection_number();
    if (request_.is_thorough) free_unused_definitions();
    note_threads();
    java_heap->begin_marking(roots_);
    pauses_.set_soft_clock();
  });
}

void Cycle::show_stacks() {
  for (const fermata_thread_id id : thread_ids_) {
    for (bool is_shown = false; java_barrier.is_marking() && !is_shown; collector_.poll()) {
      is_shown = true;
      handshake(collector_, "ScanStack", id,
                [&](JavaThread& thread) { is_shown = try_to_show_whole_stack(thread); });
      if (!is_shown) in_background([] { std::this_thread::yield(); });
    }
  }
}

bool Cycle::try_to_finish_marking() {
  bool has_finished = false;
  pause("Remark", "Pause Remark", nullptr, [&] {
    before_freeing_ = parties_.pools.measure();
    has_finished = java_barrier.is_marking() && java_heap->try_to_finish_marking(roots_);
  });
  if (has_finished) pauses_.report_clearing(collector_, roots_, true);
  return has_finished;
}

void Cycle::sweep() {
  pass_(CycleBreakpoint::before_sweeping);
  const int64_t start = monotonic_nanoseconds();
  const size_t before = java_heap->statistics().used();
  in_background([&] { java_heap->sweep(roots_); });
  log_phase(describe_change("Concurrent Sweep", before, java_heap->statistics().used()), start);
}

// One round moves only so much. Its choice is good until the next marking, which only this thread begins.
void Cycle::defragment() {
  const int rounds = options.mark_a_lot ? 1 : 4;
  for (int round = 0; round < rounds; ++round) {
    const int64_t start = monotonic_nanoseconds();
    std::vector<Region*> regions;
    in_background([&] { regions = java_heap->choose_sparse_regions(request_.is_thorough); });
    if (regions.empty()) return;
    const size_t count = regions.size();
    pause("Defragment", "Pause Defragment", nullptr, [&] {
      note_threads();
      java_heap->begin_defragmenting(std::move(regions));
    });
    show_roots_to_defragmenter();
    empty_sparse_regions();
    log_phase(fmt::format("Concurrent Defragment ({} regions)", count), start);
  }
}

void Cycle::show_roots_to_defragmenter() {
  for (const fermata_thread_id id : thread_ids_) {
    handshake(collector_, "ScanStack", id,
              [](const JavaThread& thread) { keep_objects_of_frames_in_place(thread); });
    collector_.poll();
  }
  roots_.show_to_defragmenter(collector_);
  in_background([] { java_heap->search_for_references(); });
  pass_(CycleBreakpoint::before_moving);
}

// The program runs for at least as long as it stands.
void Cycle::empty_sparse_regions() {
  while (java_heap->is_defragmenting()) {
    const int64_t start = monotonic_nanoseconds();
    pause("Defragment", "Pause Defragment", "Defragment", [&] {
      if (java_heap->is_defragmenting()) java_heap->defragment_some(roots_);
    });
    in_background([&] {
      std::this_thread::sleep_for(std::chrono::nanoseconds(monotonic_nanoseconds() - start));
      java_heap->search_for_references();
    });
  }
}

}  // namespace fermata::vm
