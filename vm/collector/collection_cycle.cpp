// A cycle is: InitialMark (a stop), showing the stacks, marking, Remark (a stop), sweeping.
//
// The atomics here are sequentially consistent. Each pairs with itself, between the collector and those who
// ask it or wait for it.
#include "collector/collection_cycle.hpp"

#include <fmt/core.h>

#include <thread>

#include "collector/collection.hpp"
#include "collector/collection_history.hpp"
#include "collector/collection_roots.hpp"
#include "frames/watermarks.hpp"
#include "logging/log.hpp"
#include "options/options.hpp"
#include "platform/internal_thread.hpp"
#include "references/java_heap.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {
namespace {

constinit std::atomic<bool> has_collector{false};
constinit Permit news;
constinit std::atomic<const char*> requested_cause{nullptr};
constinit std::atomic<uint32_t> cycles_begun{0}, cycles_ended{0};
constinit std::atomic<uint32_t> wanted_breakpoint{0}, reached_breakpoint{0};

class Cycle {
 public:
  explicit Cycle(JavaThread& collector) : collector_(collector) {}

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

  void pass(CycleBreakpoint place) {
    const auto number = static_cast<uint32_t>(place);
    if (wanted_breakpoint != number) return;
    const BlockedScope blocked(collector_);
    reached_breakpoint = number;
    futex_wake(reached_breakpoint);
    while (wanted_breakpoint == number) futex_wait(wanted_breakpoint, number);
    reached_breakpoint = 0;
  }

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
      number_ = next_collection_number();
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
      before_freeing_ = measure_pools();
      has_finished = java_barrier.is_marking() && java_heap->try_to_finish_marking(roots_);
      end = monotonic_nanoseconds();
    });
    paused_nanoseconds_ += end - start;
    log_phase("Pause Remark", start, end);
    if (has_finished) report_clearing(collector_, roots_, true);
    return has_finished;
  }

  void sweep(const char* cause) {
    pass(CycleBreakpoint::before_sweeping);
    const int64_t start = monotonic_nanoseconds();
    const size_t before = java_heap->statistics().used();
    in_background([&] { java_heap->sweep(roots_); });
    record_collection(Collected::old, cause, paused_nanoseconds_, before_freeing_);
    const HeapStatistics after = java_heap->statistics();
    log_phase(fmt::format("Concurrent Sweep {}M->{}M({}M)", before / mib, after.used() / mib,
                          after.committed() / mib),
              start);
  }

  JavaThread& collector_;
  RuntimeRoots roots_;
  std::vector<fermata_thread_id> thread_ids_;
  int64_t number_ = 0, paused_nanoseconds_ = 0;
  PoolUsages before_freeing_;
};

void run_cycle(JavaThread& collector, const char* cause) {
  ++cycles_begun;
  // Taken after the count, so that a request that this cycle takes waits for no later one in vain.
  if (const char* requested = requested_cause.exchange(nullptr)) {
    cause = requested;
    if (wanted_breakpoint == 0)
      collect_garbage(collector, CollectionKind::tenuring, cause, java_heap->statistics());
  }
  Cycle(collector).run(cause);
  const BlockedScope blocked(collector);
  ++cycles_ended;
  futex_wake(cycles_ended);
}

void run_collector() {
  name_current_thread("GC Marker");
  JavaThread* collector = attach_current_thread(0);
  if (collector == nullptr) {
    has_collector = false;
    return futex_wake(cycles_ended);
  }
  // Only right after a young collection, which leaves the marker few young objects to scan. That also keeps a
  // heap that stays above the threshold from being marked without end.
  for (int64_t young_count_seen = -1;;) {
    const int64_t start = monotonic_nanoseconds();
    const int64_t young_count = java_heap->statistics().young.count;
    if (options.mark_a_lot || requested_cause != nullptr ||
        (young_count != young_count_seen && java_heap->is_cycle_due())) {
      run_cycle(*collector, options.mark_a_lot ? "Stress" : "Occupancy");
      young_count_seen = java_heap->statistics().young.count;
      if (requested_cause != nullptr) continue;
    }
    const BlockedScope blocked(*collector);
    java_heap->touch_promotion_pages();
    // Even under stress the program gets some time between the stops of two cycles.
    news.await(options.mark_a_lot ? deadline_after(1, (monotonic_nanoseconds() - start) / 2) : no_deadline);
  }
}

void wake_collector(JavaThread& thread) {
  const BlockedScope blocked(thread);
  if (has_collector.exchange(true)) return news.grant();
  if (!start_internal_thread(run_collector)) {
    has_collector = false;  // Full collections do its work, until a thread can be had.
    futex_wake(cycles_ended);
  }
}

}  // namespace

void wake_collector_if_needed(JavaThread& thread) {
  if (options.mark_a_lot || java_heap->is_promotion_near_untouched_pages() || java_heap->is_cycle_due())
    wake_collector(thread);
}

uint32_t request_cycle(JavaThread& thread, const char* cause) {
  const uint32_t number = cycles_begun + 1;
  requested_cause = cause;
  wake_collector(thread);
  return number;
}

void await_cycle(JavaThread& thread, uint32_t number) {
  const BlockedScope blocked(thread);
  // The time limit is for a collector that has failed to start between the two loads.
  for (uint32_t ended = 0; static_cast<int32_t>(number - (ended = cycles_ended)) > 0 && has_collector;)
    futex_wait(cycles_ended, ended, deadline_after(1, 1'000'000'000));
}

void run_cycle_to(JavaThread& thread, CycleBreakpoint place) {
  const auto number = static_cast<uint32_t>(place);
  if (place == CycleBreakpoint::after_initial_mark) await_cycle_in_progress(thread);
  wanted_breakpoint = number;
  futex_wake(wanted_breakpoint);
  if (place == CycleBreakpoint::end) return void(await_cycle_in_progress(thread));
  if (place == CycleBreakpoint::after_initial_mark) request_cycle(thread, "Breakpoint");
  const BlockedScope blocked(thread);
  for (uint32_t reached = 0; (reached = reached_breakpoint) != number;)
    futex_wait(reached_breakpoint, reached);
}

bool await_cycle_in_progress(JavaThread& thread) {
  const uint32_t number = cycles_begun;
  if (number == cycles_ended) return false;
  await_cycle(thread, number);
  return true;
}

}  // namespace fermata::vm
