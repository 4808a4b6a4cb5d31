#include "collector/cycle_thread.hpp"

#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {

void CycleThread::pass_breakpoint(JavaThread& collector, CycleBreakpoint place) {
  const auto number = static_cast<uint32_t>(place);
  if (wanted_breakpoint_ != number) return;
  const BlockedScope blocked(collector);
  reached_breakpoint_ = number;
  futex_wake(reached_breakpoint_);
  while (wanted_breakpoint_ == number) futex_wait(wanted_breakpoint_, number);
  reached_breakpoint_ = 0;
}

void CycleThread::run_cycle(JavaThread& collector, CycleRequest request) {
  // Taken before the count, so that a request that this cycle takes waits for no later one in vain.
  if (const char* requested = requested_cause_.exchange(nullptr)) request.cause = requested;
  request.is_thorough |= is_thorough_requested_.exchange(false);
  ++cycles_begun_;
  const auto pass = [&](CycleBreakpoint place) { pass_breakpoint(collector, place); };
  Cycle(collector, parties_, pauses_, request, pass).run();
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
    parties_.malloc_trimmer.trim_if_due();
    thread_.await_news(deadline);
  }
  return monotonic_nanoseconds() >= deadline && java_heap->statistics().old.used < before + mib;
}

void CycleThread::run() {
  name_current_thread("GC Marker");
  JavaThread* collector = attach_current_thread(0);
  if (collector == nullptr) {
    thread_.note_end();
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
      run_cycle(*collector, {options.mark_a_lot ? "Stress" : is_due ? "Occupancy" : "Idle", is_at_rest});
      is_at_rest = false;
      if (!options.mark_a_lot || requested_cause_ != nullptr) continue;
    }
    // Even under stress the program gets some time between the stops of two cycles.
    const int64_t time = options.mark_a_lot ? (monotonic_nanoseconds() - start) / 2 : nanoseconds_of_rest;
    is_at_rest = rest(*collector, deadline_after(1, time));
  }
}

void CycleThread::wake(JavaThread& thread) {
  if (thread_.wake(thread)) return;
  // Full collections do its work, until a thread can be had.
  const BlockedScope blocked(thread);
  futex_wake(cycles_ended_);
}

// Once it runs, it looks by itself whether the program is at rest.
void CycleThread::wake_if_needed(JavaThread& thread) {
  if (options.mark_a_lot || java_heap->is_cycle_due() ||
      (!has_thread() && java_heap->has_grown_since_cycle()))
    wake(thread);
}

uint32_t CycleThread::request_cycle(JavaThread& thread, CycleRequest request) {
  const uint32_t number = cycles_begun_ + 1;
  if (request.is_thorough) is_thorough_requested_ = true;
  requested_cause_ = request.cause;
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
  if (place == CycleBreakpoint::after_initial_mark) request_cycle(thread, {"Breakpoint", true});
  const BlockedScope blocked(thread);
  for (uint32_t reached = 0; (reached = reached_breakpoint_) != number;)
    futex_wait(reached_breakpoint_, reached);
}

}  // namespace fermata::vm
