// The thread that collects the old generation while the program runs. It starts when it is first needed.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// After a young collection: wakes the thread if a cycle is due, or if the next collection would take page
// faults.
void wake_collector_if_needed(JavaThread& thread);

// Has a new cycle begin, with an empty young generation so that it finds all garbage. `cause` is a literal.
// Returns the number to await.
uint32_t request_cycle(JavaThread& thread, const char* cause);
void await_cycle(JavaThread& thread, uint32_t number);

// For tests, which go through these in order and may leave any out but the first and the last.
enum class CycleBreakpoint : uint8_t {
  after_initial_mark = 1,
  before_marking,
  before_remark,
  before_sweeping,
  end = 0
};
// Returns once the collector is waiting there. The first begins a cycle, with the young generation as it is.
void run_cycle_to(JavaThread& thread, CycleBreakpoint place);

// False if there was none.
bool await_cycle_in_progress(JavaThread& thread);

}  // namespace fermata::vm
