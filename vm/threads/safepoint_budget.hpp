// -XX:SafepointBudgetMicros: reports each stretch of CPU time in which a thread gives no chance to stop.
//
// Every poll stays armed, so that all chances pass through here, in compiled code too.
#pragma once

#include <fermata/fermata.h>

namespace fermata::vm {

// Both are set before any thread attaches.
inline constinit bool checks_safepoint_budget = false;
inline void (*on_over_budget)(int64_t nanoseconds) = nullptr;

// The bits of fermata_request.
enum Request : uint32_t { budget_request = 1, exception_request = 2, sample_request = 4 };

// All are for the calling thread, and only if checks_safepoint_budget. The last two nest.
void begin_budget(fermata_thread* mutator);
void note_budgeted_poll(fermata_thread* mutator);
void pause_budget();
void resume_budget();

// Brackets time in which no stop waits for the thread. It starts at a safepoint.
class UnbudgetedScope {
 public:
  [[nodiscard]] UnbudgetedScope() {
    if (checks_safepoint_budget) [[unlikely]]
      pause_budget();
  }
  ~UnbudgetedScope() {
    if (checks_safepoint_budget) [[unlikely]]
      resume_budget();
  }
  UnbudgetedScope(const UnbudgetedScope&) = delete;
  UnbudgetedScope& operator=(const UnbudgetedScope&) = delete;
};

}  // namespace fermata::vm
