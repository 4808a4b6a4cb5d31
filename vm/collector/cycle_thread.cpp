// A cycle is: InitialMark (a stop), showing the stacks, marking, Remark (a stop), sweeping.
#include "collector/cycle_thread.hpp"

#include <fmt/core.h>

#include <thread>

#include "frames/watermarks.hpp"
#include "logging/log.hpp"
#include "options/options.hpp"
#include "platform/internal_thread.hpp"
#include "references/java_heap.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {

// One cycle, from the view of the thread that runs it. That thread is in the running state between the
// phases.
class CycleThread::Cycle {
 public:
  Cycle(CycleThread& owner, JavaThread& collector)
      : owner_(owner), collector_(collector), roots_(owner.parties_.helpers) {}

  void run(const char* cause) {
    begin_marking(cause);
    pass(CycleBreakpoint::after_initial_mark);
    int64_t start = monotonic_nanoseconds();
    show_stacks();
    log_phase("Concurrent Scan Roots", start);
    pass(CycleBreakpoint::before_marking);
    for (bool is_first = true; java_barrier.is_marking(); is_first = false) {
      start = monotonic_nanoseconds();
      in_background([&] { mark(is_first); });
      if (!java_barrier.is_marking()) break;
      log_phase("Concurrent Mark", start);
      pass(CycleBreakpoint::before_remark);
      if (java_barrier.is_marking() && try_to_finish_marking()) return sweep(cause);
    }
    log("Concurrent Mark Abort");
  }

 private:
  template <typename Work>
  void in_background(Work work) {
    const BlockedScope blocked(collector_);
    work();
  }

  void pass(CycleBreakpoint place) { owner_.pass_breakpoint(collector_, place); }

  void log(std::string_view text) {
    if (is_logged(LogTopic::gc))
      in_background([&] { write_log(LogTopic::gc, fmt::format("GC({}) {}", number_, text)); });
  }
  void log_phase(std::string_view name, int64_t start, int64_t end = monotonic_nanoseconds()) {
    log(fmt::format("{} {:.3f}ms", name, static_cast<double>(end - start) / 1e6));
  }

  // The stop has a young collection first, so that the marker never meets a young object.
  void begin_marking(const char* cause) {
    int64_t start = 0, end = 0;
    std::string young_line;
    stop_the_world(collector_, "InitialMark", [&] {
      young_line = owner_.pauses_.collect_during_stop(CollectionKind::tenuring, "Initial Mark", roots_);
      start = monotonic_nanoseconds();
      number_ = owner_.pauses_.next_collection_number();
      thread_ids_.reserve(listed_threads().size());
      for (const JavaThread* thread : listed_threads()) thread_ids_.push_back(thread->carrier.mutator_id);
      java_heap->begin_marking(roots_);
      owner_.pauses_.set_soft_clock();
      end = monotonic_nanoseconds();
    });
    paused_nanoseconds_ += end - start;
    owner_.pauses_.report_clearing(collector_, roots_, false);
    if (!young_line.empty()) in_background([&] { write_log(LogTopic::gc, young_line); });
    log_phase(fmt::format("Pause Initial Mark ({})", cause), start, end);
  }

  // The other markers end when the work does. If the system has no more threads, this one does it all.
  static void mark(bool with_others) {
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

  void show_stacks() {
    for (const fermata_thread_id id : thread_ids_) {
      for (bool is_shown = false; java_barrier.is_marking() && !is_shown; collector_.poll()) {
        is_shown = true;
        handshake(collector_, "ScanStack", id,
                  [&](JavaThread& thread) { is_shown = try_to_show_whole_stack(thread); });
        if (!is_shown) in_background([] { std::this_thread::yield(); });
      }
    }
  }

  bool try_to_finish_marking() {
    int64_t start = 0, end = 0;
    bool has_finished = false;
    stop_the_world(collector_, "Remark", [&] {
      start = monotonic_nanoseconds();
      before_freeing_ = owner_.parties_.pools.measure();
      has_finished = java_barrier.is_marking() && java_heap->try_to_finish_marking(roots_);
      end = monotonic_nanoseconds();
    });
    paused_nanoseconds_ += end - start;
    log_phase("Pause Remark", start, end);
    if (has_finished) owner_.pauses_.report_clearing(collector_, roots_, true);
    return has_finished;
  }

  void sweep(const char* cause) {
    pass(CycleBreakpoint::before_sweeping);
    const int64_t start = monotonic_nanoseconds();
    const size_t before = java_heap->statistics().used();
    in_background([&] { java_heap->sweep(roots_); });
    owner_.parties_.history.record(Collected::old, cause, paused_nanoseconds_, before_freeing_);
    const HeapStatistics after = java_heap->statistics();
    log_phase(fmt::format("Concurrent Sweep {}M->{}M({}M)", before / mib, after.used() / mib,
                          after.committed() / mib),
              start);
  }

  CycleThread& owner_;
  JavaThread& collector_;
  RuntimeRoots roots_;
  std::vector<fermata_thread_id> thread_ids_;
  int64_t number_ = 0, paused_nanoseconds_ = 0;
  PoolUsages before_freeing_;
};

void CycleThread::pass_breakpoint(JavaThread& collector, CycleBreakpoint place) {
  const auto number = static_cast<uint32_t>(place);
  if (wanted_breakpoint_ != number) return;
  const BlockedScope blocked(collector);
  reached_breakpoint_ = number;
  futex_wake(reached_breakpoint_);
  while (wanted_breakpoint_ == number) futex_wait(wanted_breakpoint_, number);
  reached_breakpoint_ = 0;
}

void CycleThread::run_cycle(JavaThread& collector, const char* cause) {
  ++cycles_begun_;
  // Taken after the count, so that a request that this cycle takes waits for no later one in vain.
  if (const char* requested = requested_cause_.exchange(nullptr)) cause = requested;
  Cycle(*this, collector).run(cause);
  const BlockedScope blocked(collector);
  ++cycles_ended_;
  futex_wake(cycles_ended_);
  java_heap->release_free_memory(false);
}

// Returns whether the program is at rest too: the old generation has all but ceased to grow for that long.
bool CycleThread::rest(JavaThread& collector, int64_t deadline) {
  const size_t before = java_heap->statistics().old.used;
  {
    const BlockedScope blocked(collector);
    java_heap->touch_pages_ahead();
    news_.await(deadline);
  }
  return monotonic_nanoseconds() >= deadline && java_heap->statistics().old.used < before + mib;
}

void CycleThread::run() {
  name_current_thread("GC Marker");
  JavaThread* collector = attach_current_thread(0);
  if (collector == nullptr) {
    is_started_ = false;
    return futex_wake(cycles_ended_);
  }
  constexpr int64_t nanoseconds_of_rest = 1'000'000'000;
  bool is_at_rest = false;
  // A heap that stays above the threshold is marked again only after a young collection.
  for (int64_t young_count_seen = -1;;) {
    const int64_t start = monotonic_nanoseconds();
    const bool is_due = java_heap->statistics().young.count != young_count_seen && java_heap->is_cycle_due();
    if (options.mark_a_lot || requested_cause_ != nullptr || is_due ||
        (is_at_rest && java_heap->has_grown_since_cycle())) {
      young_count_seen = java_heap->statistics().young.count + 1;  // With the cycle's own.
      run_cycle(*collector, options.mark_a_lot ? "Stress" : is_due ? "Occupancy" : "Idle");
      is_at_rest = false;
      if (!options.mark_a_lot || requested_cause_ != nullptr) continue;
    }
    // Even under stress the program gets some time between the stops of two cycles.
    const int64_t time = options.mark_a_lot ? (monotonic_nanoseconds() - start) / 2 : nanoseconds_of_rest;
    is_at_rest = rest(*collector, deadline_after(1, time));
  }
}

void CycleThread::wake(JavaThread& thread) {
  const BlockedScope blocked(thread);
  if (is_started_.exchange(true)) return news_.grant();
  if (!start_internal_thread([this] { run(); })) {
    is_started_ = false;  // Full collections do its work, until a thread can be had.
    futex_wake(cycles_ended_);
  }
}

void CycleThread::wake_if_needed(JavaThread& thread) {
  if (options.mark_a_lot || java_heap->wants_pages_ahead() || java_heap->is_cycle_due()) wake(thread);
}

uint32_t CycleThread::request_cycle(JavaThread& thread, const char* cause) {
  const uint32_t number = cycles_begun_ + 1;
  requested_cause_ = cause;
  wake(thread);
  return number;
}

void CycleThread::await_cycle_until(uint32_t number, int64_t deadline) {
  const uint32_t ended = cycles_ended_;
  if (!is_over(number)) futex_wait(cycles_ended_, ended, deadline);
}

void CycleThread::await_cycle(JavaThread& thread, uint32_t number) {
  const BlockedScope blocked(thread);
  // The time limit is for a collector that has failed to start between the two loads.
  while (!is_over(number)) await_cycle_until(number, deadline_after(1, 1'000'000'000));
}

void CycleThread::run_cycle_to(JavaThread& thread, CycleBreakpoint place) {
  const auto number = static_cast<uint32_t>(place);
  if (place == CycleBreakpoint::after_initial_mark) await_cycle(thread, latest_cycle());
  wanted_breakpoint_ = number;
  futex_wake(wanted_breakpoint_);
  if (place == CycleBreakpoint::end) return await_cycle(thread, latest_cycle());
  if (place == CycleBreakpoint::after_initial_mark) request_cycle(thread, "Breakpoint");
  const BlockedScope blocked(thread);
  for (uint32_t reached = 0; (reached = reached_breakpoint_) != number;)
    futex_wait(reached_breakpoint_, reached);
}

}  // namespace fermata::vm
