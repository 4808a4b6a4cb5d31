// What a debug build knows of the calling thread and of the world, so that code can assert what it relies on.
//
// This lies below the heap, which knows no threads but must be able to tell when it is misused.
#pragma once

#include <atomic>

#include "support/locks.hpp"

namespace fermata::vm {

// A thread that is not attached counts as running, as do the collector's helpers.
enum class ThreadState : uint8_t { running, blocked, native };

namespace checked {
[[gnu::tls_model("initial-exec")]] inline thread_local ThreadState state = ThreadState::running;
// Counts the points at which this thread could have been stopped.
[[gnu::tls_model("initial-exec")]] inline thread_local uint64_t possible_safepoints = 0;
// Whether this thread is running the operation of a stop.
[[gnu::tls_model("initial-exec")]] inline thread_local bool is_in_stop = false;
// Relaxed: those who rely on it are the stop's requester, and helpers that synchronize with that.
inline constinit std::atomic<bool> is_world_stopped{false};
}  // namespace checked

inline void note_transition(ThreadState from, ThreadState to) {
  FERMATA_VM_ASSERT(checked::state == from);
  if constexpr (debug_build) checked::state = to;
}

// Wherever a stop could come, even if it seldom does.
inline void note_possible_safepoint() {
  if constexpr (debug_build) {
    FERMATA_VM_ASSERT(checked::state == ThreadState::running);
    check_locks_at_safepoint();
    ++checked::possible_safepoints;
  }
}

// A collection does not wait for a thread in the native state, so objects may move under its hands.
inline void assert_heap_is_accessible() {
  if (debug_build && checked::state == ThreadState::native) {
    checked::state = ThreadState::running;  // The crash's report reads the heap.
    fatal("the heap was touched in the native state");
  }
}

inline void assert_world_is_stopped() {
  FERMATA_VM_ASSERT(checked::is_world_stopped.load(std::memory_order_relaxed));
}
// For allocating and for calling Java, which might need another stop.
inline void assert_not_in_stop() { FERMATA_VM_ASSERT(!checked::is_in_stop); }

// Around the work of a stop's requester.
class StoppedWorldScope {
 public:
  [[nodiscard]] StoppedWorldScope() { set(true); }
  ~StoppedWorldScope() { set(false); }
  StoppedWorldScope(const StoppedWorldScope&) = delete;
  StoppedWorldScope& operator=(const StoppedWorldScope&) = delete;

 private:
  static void set(bool is_stopped) {
    if constexpr (debug_build) {
      checked::is_in_stop = is_stopped;
      const bool was_stopped = checked::is_world_stopped.exchange(is_stopped, std::memory_order_relaxed);
      FERMATA_VM_ASSERT(was_stopped != is_stopped);
    }
  }
};

}  // namespace fermata::vm
