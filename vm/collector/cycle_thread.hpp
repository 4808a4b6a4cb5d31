// The thread that collects the old generation while the program runs. It starts when it is first needed.
#pragma once

#include "collector/cycle.hpp"
#include "collector/lazy_thread.hpp"

namespace fermata::vm {

// The thread never ends, so this must last as long as the process.
class CycleThread {
 public:
  CycleThread(CollectionParties& parties, Pauses& pauses) : parties_(parties), pauses_(pauses) {}

  // After a young collection: wakes the thread if a cycle is due. Starts it if one will be once the program
  // is at rest.
  void wake_if_needed(JavaThread& thread);

  // Has a new cycle begin. Returns the number to await.
  uint32_t request_cycle(JavaThread& thread, CycleRequest request);
  // The number of the cycle in progress, or else of the last.
  uint32_t latest_cycle() const { return cycles_begun_; }
  // Also true if the system has no thread to run it. For any state.
  bool is_over(uint32_t number) const {
    return static_cast<int32_t>(number - cycles_ended_) <= 0 || !has_thread();
  }
  bool has_thread() const { return thread_.is_started(); }
  void await_cycle(JavaThread& thread, uint32_t number);
  // In the blocked state. It may return early.
  void await_cycle_until(uint32_t number, int64_t deadline);

  // Returns once the collector is waiting there. The first begins a cycle.
  void run_cycle_to(JavaThread& thread, CycleBreakpoint place);

 private:
  void wake(JavaThread& thread);
  void run();
  bool rest(JavaThread& collector, int64_t deadline);
  void run_cycle(JavaThread& collector, CycleRequest request);
  void pass_breakpoint(JavaThread& collector, CycleBreakpoint place);

  CollectionParties& parties_;
  Pauses& pauses_;
  LazyThread thread_{[this] { run(); }};
  // These are sequentially consistent. Each pairs with itself, between the collector and those who ask it or
  // wait for it.
  std::atomic<bool> is_thorough_requested_{false};
  std::atomic<const char*> requested_cause_{nullptr};
  std::atomic<uint32_t> cycles_begun_{0}, cycles_ended_{0};
  std::atomic<uint32_t> wanted_breakpoint_{0}, reached_breakpoint_{0};
};

}  // namespace fermata::vm
