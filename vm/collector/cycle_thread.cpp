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
    while (java_barrier.is_marking()) {
      start = monotonic_nanoseconds();
      in_background([] { java_heap->mark(); });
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

  void begin_marking(const char* cause) {
    int64_t start = 0, end = 0;
    stop_the_world(collector_, "InitialMark", [&] {
      start = monotonic_nanoseconds();
      number_ = owner_.pauses_.next_collection_number();
      thread_ids_.reserve(listed_threads().size());
      for (JavaThread* thread : listed_threads()) {
        thread->carrier.allocation_buffer.retire();
        thread_ids_.push_back(thread->carrier.mutator_id);
      }
      java_heap->begin_marking(roots_);
      end = monotonic_nanoseconds();
    });
    paused_nanoseconds_ += end - start;
    log_phase(fmt::format("Pause Initial Mark ({})", cause), start, end);
  }

  // The young generation comes first, because the next young collection would have to finish it.
  void show_stacks() {
    in_background([] { java_heap->scan_young_roots(); });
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
  if (const char* requested = requested_cause_.exchange(nullptr)) {
    cause = requested;
    if (wanted_breakpoint_ == 0) pauses_.collect(collector, CollectionKind::tenuring, cause);
  }
  Cycle(*this, collector).run(cause);
  const BlockedScope blocked(collector);
  ++cycles_ended_;
  futex_wake(cycles_ended_);
}

void CycleThread::run() {
  name_current_thread("GC Marker");
  JavaThread* collector = attach_current_thread(0);
  if (collector == nullptr) {
    is_started_ = false;
    return futex_wake(cycles_ended_);
  }
  // Only right after a young collection, which leaves the marker few young objects to scan. That also keeps a
  // heap that stays above the threshold from being marked without end.
  for (int64_t young_count_seen = -1;;) {
    const int64_t start = monotonic_nanoseconds();
    const int64_t young_count = java_heap->statistics().young.count;
    if (options.mark_a_lot || requested_cause_ != nullptr ||
        (young_count != young_count_seen && java_heap->is_cycle_due())) {
      run_cycle(*collector, options.mark_a_lot ? "Stress" : "Occupancy");
      young_count_seen = java_heap->statistics().young.count;
      if (requested_cause_ != nullptr) continue;
    }
    const BlockedScope blocked(*collector);
    java_heap->touch_promotion_pages();
    // Even under stress the program gets some time between the stops of two cycles.
    news_.await(options.mark_a_lot ? deadline_after(1, (monotonic_nanoseconds() - start) / 2) : no_deadline);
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
  if (options.mark_a_lot || java_heap->is_promotion_near_untouched_pages() || java_heap->is_cycle_due())
    wake(thread);
}

uint32_t CycleThread::request_cycle(JavaThread& thread, const char* cause) {
  const uint32_t number = cycles_begun_ + 1;
  requested_cause_ = cause;
  wake(thread);
  return number;
}

void CycleThread::await_cycle(JavaThread& thread, uint32_t number) {
  const BlockedScope blocked(thread);
  // The time limit is for a collector that has failed to start between the two loads.
  for (uint32_t ended = 0; static_cast<int32_t>(number - (ended = cycles_ended_)) > 0 && is_started_;)
    futex_wait(cycles_ended_, ended, deadline_after(1, 1'000'000'000));
}

void CycleThread::run_cycle_to(JavaThread& thread, CycleBreakpoint place) {
  const auto number = static_cast<uint32_t>(place);
  if (place == CycleBreakpoint::after_initial_mark) await_cycle_in_progress(thread);
  wanted_breakpoint_ = number;
  futex_wake(wanted_breakpoint_);
  if (place == CycleBreakpoint::end) return void(await_cycle_in_progress(thread));
  if (place == CycleBreakpoint::after_initial_mark) request_cycle(thread, "Breakpoint");
  const BlockedScope blocked(thread);
  for (uint32_t reached = 0; (reached = reached_breakpoint_) != number;)
    futex_wait(reached_breakpoint_, reached);
}

bool CycleThread::await_cycle_in_progress(JavaThread& thread) {
  const uint32_t number = cycles_begun_;
  if (number == cycles_ended_) return false;
  await_cycle(thread, number);
  return true;
}

}  // namespace fermata::vm
