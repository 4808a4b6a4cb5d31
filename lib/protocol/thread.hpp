// The record of one attached thread.
//
// Invariant: a record is freed only with its domain. A later thread may reuse it, so a requester may
// always touch a record that it has seen, and checks `id` under `lock` when identity matters.
#pragma once

#include "fermata/thread.h"
#include "protocol/fiber.hpp"
#include "sync/event_count.hpp"
#include "sync/list.hpp"
#include "sync/lock.hpp"

namespace fermata::internal {

struct Handshake;

// The bits of the poll word. Generated code may test just the lowest eight.
namespace bit {
inline constexpr uint32_t stop = 1U << 0;       // Look at the gate. Only the thread clears it.
inline constexpr uint32_t counted = 1U << 1;    // Whoever clears it counts the gate's countdown down.
inline constexpr uint32_t handshake = 1U << 2;  // The queue is not empty.
inline constexpr uint32_t claimed = 1U << 3;    // A requester is running a handshake in the thread's place.
inline constexpr uint32_t resuming = 1U << 4;   // The thread has waited out one claim, and refuses the next.
inline constexpr uint32_t suspended = 1U << 5;
inline constexpr uint32_t request = 1U << 6;
inline constexpr uint32_t watermark = 1U << 7;  // The newest frame is unprocessed.
inline constexpr uint32_t forbidden = 1U << 8;  // Every poll is a misuse to report.
// Sends native transitions, but not polls, out of line: for a visibility strategy, roots or checks.
inline constexpr uint32_t slow_transitions = ~FERMATA_POLL_MASK;
}  // namespace bit

// The public states, and one more.
namespace state {
inline constexpr uint32_t running = FERMATA_STATE_RUNNING;
inline constexpr uint32_t runtime = FERMATA_STATE_RUNTIME;
inline constexpr uint32_t native = FERMATA_STATE_NATIVE;
inline constexpr uint32_t blocked = FERMATA_STATE_BLOCKED;
inline constexpr uint32_t preemptible = FERMATA_STATE_PREEMPTIBLE;
// Native, with its registers saved. Under FERMATA_NATIVE_ROOTS, plain `native` is not yet safe.
inline constexpr uint32_t native_with_roots = 5;

constexpr bool is_outside(uint32_t state) {
  return state == native || state == blocked || state == native_with_roots;
}
}  // namespace state

struct alignas(2 * cache_line) Thread : fermata_thread {
  explicit Thread(Domain& owner) : fermata_thread{}, domain(owner), own_fiber(owner, this) {}

  Atomic<uint32_t&> bits() { return Atomic<uint32_t&>(poll_word); }
  Atomic<uint32_t&> published_state() { return Atomic<uint32_t&>(state); }
  Atomic<const void*&> page() { return Atomic<const void*&>(poll_page); }
  Atomic<uintptr_t&> mark() { return Atomic<uintptr_t&>(watermark); }

  // For the thread itself.
  uint32_t own_state() { return published_state().load(relaxed); }
  bool is_outside() { return state::is_outside(own_state()); }
  bool is_awaited() { return (bits().load(relaxed) & (bit::stop | bit::handshake)) != 0; }
  // Between two states that stops wait for, which needs no ordering against other threads.
  void switch_state(uint32_t next) {
    // The fences keep a preemptible region's code on its own side, as the signal handler sees it.
    __atomic_signal_fence(seq_cst);
    checked_state = next;
    published_state().store(next, relaxed);
    __atomic_signal_fence(seq_cst);
  }

  // Makes the thread's next poll, of any kind, take the slow path. Safe in a signal handler.
  void arm(uint32_t reasons) {
    // Pairs with the loads of the poll word in transitions.cpp.
    bits().fetch_or(reasons, seq_cst);
    // Pairs with PollPages::refresh.
    if (armed_page != nullptr) page().store(armed_page, seq_cst);
  }

  // For a requester that has armed the thread: is it outside, and bound to notice before it comes back?
  // Plain `native` proves that only after Visibility::synchronize.
  bool is_safe(bool trust_native) {
    // Pairs with every store of a state, here and in the public header.
    const uint32_t seen = published_state().load(FERMATA_KEY(requester_sees_state, seq_cst));
    return seen == state::native ? trust_native : state::is_outside(seen);
  }

  // The rest of the first cache line is all that a stop or a handshake exchanges with the thread.
  Atomic<uint64_t> stopped_by;   // The last epoch that the thread answered, or requested.
  Atomic<fermata_thread_id> id;  // Zero unless attached. Written under `lock`.
  Lock lock;
  EventCount events;           // The thread became safe, or a handshake, claim or suspension ended.
  List<Handshake> handshakes;  // Under `lock`.
  uint32_t handshake_count = 0;

  // Seldom written.
  alignas(cache_line) Domain& domain;
  uint32_t slot = 0;                 // Fixed before the registry shows the record to anyone.
  const void* armed_page = nullptr;  // Set under per-thread page polling.
  Atomic<void*> user_data;
  char* name = nullptr;  // This and `os` are written under `lock`.
  OsThread os{};

  // The thread's own, unless it says otherwise.
  alignas(2 * cache_line) Context context{};  // Others read it while they hold the thread.
  Fiber* fiber = &own_fiber;                  // The same. It is where the thread runs.
  Atomic<bool> in_callback;       // In a handshake or watermark handler, which no claim may interrupt.
  bool replaced_context = false;  // Did going outside write `context`?
  uint32_t state_before_blocking = state::running;
  uint32_t blocked_depth = 0;  // Calls of enter_blocked that found the thread already outside.
  uint32_t forbid_depth = 0;
  uint32_t checked_state = state::running;  // What an inline transition overwrote, when checks are on.
  uint32_t deferred_requests = 0;
  Atomic<uint32_t> requests;
  uint64_t code_version = 0;
  Thread* next_membership = this;  // The ring of this thread's records in all domains.
  uint64_t absences = 0;           // A bit for each Absence that it is a part of.
  Trap trap{};
  const void* preempted_at = nullptr;
  uint64_t cpu_time_at_preemption_ns = 0;
  uint64_t sleeps_at_preemption = 0;
  SignalTimer preemption_timer;  // Exists only within a preemptible region.

  uint64_t suspend_count = 0;  // Under `lock`.
  uint64_t generation = 0;     // These two are the registry's.
  Thread* next_free = nullptr;

  Fiber own_fiber;
};

inline Thread& record_of(const fermata_thread* handle) {
  return *static_cast<Thread*>(const_cast<fermata_thread*>(handle));
}

}  // namespace fermata::internal
