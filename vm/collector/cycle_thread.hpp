// The thread that collects the old generation while the program runs. It starts when it is first needed.
#pragma once

#include "collector/pauses.hpp"

namespace fermata::vm {

// For tests, which go through these in order and may leave any out but the first and the last.
enum class CycleBreakpoint : uint8_t {
  after_initial_mark = 1,
  before_marking,
  before_remark,
  before_sweeping,
  end = 0
};

// The thread never ends, so this must last as long as the process.
class CycleThread {
 public:
  CycleThread(CollectionParties& parties, Pauses& pauses) : parties_(parties), pauses_(pauses) {}

  // After a young collection: wakes the thread if a cycle is due, or if the next collection would take page
  // faults.
  void wake_if_needed(JavaThread& thread);

  // Has a new cycle begin, with an empty young generation so that it finds all garbage. `cause` is a literal.
  // Returns the number to await.
  uint32_t request_cycle(JavaThread& thread, const char* cause);
  void await_cycle(JavaThread& thread, uint32_t number);
  // False if there was none.
  bool await_cycle_in_progress(JavaThread& thread);

  // Returns once the collector is waiting there. The first begins a cycle, with the young generation as it
  // is.
  void run_cycle_to(JavaThread& thread, CycleBreakpoint place);

 private:
  class Cycle;

  void wake(JavaThread& thread);
  void run();
  void run_cycle(JavaThread& collector, const char* cause);
  void pass_breakpoint(JavaThread& collector, CycleBreakpoint place);

  CollectionParties& parties_;
  Pauses& pauses_;
  Permit news_;
  // These are sequentially consistent. Each pairs with itself, between the collector and those who ask it or
  // wait for it.
  std::atomic<bool> is_started_{false};
  std::atomic<const char*> requested_cause_{nullptr};
  std::atomic<uint32_t> cycles_begun_{0}, cycles_ended_{0};
  std::atomic<uint32_t> wanted_breakpoint_{0}, reached_breakpoint_{0};
};

}  // namespace fermata::vm
