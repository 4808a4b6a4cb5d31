// The record of a monitor that is contended, waited on or hashed: its owner, its sleepers and its wait set.
// Only this folder changes it, and compiled code through `Layout`.
//
// Invariant: a release wakes at most one sleeper and one notified waiter, and each of those takes the monitor
// without leaving the blocked state. If a stop or a suspension would then hold it, it releases the monitor
// first. So a held thread keeps neither the monitor nor the wake-up that the next thread needs.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

class VirtualWaiter;

// Pairs with the loads in natives/management/thread_snapshot.cpp, which reads threads while they run.
inline void show_monitor(Object*& root, Object* object) { __atomic_store_n(&root, object, __ATOMIC_RELEASE); }

class alignas(64) InflatedMonitor {
  // A circular list, or a member of one. Only the monitor's owner touches the links.
  struct Link {
    Link *previous = this, *next = this;

    bool is_alone() const { return next == this; }
    void unlink();
    void append_to(Link& list);
  };

 public:
  struct WaitSetMember : Link {
    bool is_virtual = false;  // A VirtualWaiter, and otherwise a Waiter.
  };

  // For compiled code, which counts recursions, or else enters by changing the state from 0 to owner << 1. It
  // leaves by the reverse, if the list at `queued` is empty: a pointer to itself.
  struct Layout {
    size_t state, recursions, queued;
  };
  static Layout layout();

  explicit InflatedMonitor(Object* locked) : object(locked) {}

  // Before the record is published.
  void inherit(uint32_t owner, uint32_t recursions) {
    state_.store(owner << 1, std::memory_order_relaxed);
    recursions_ = recursions;
  }

  // An ExecutionStack::lock_id, or 0. Relaxed: outside a stop, a thread only ever looks for itself here.
  uint32_t owner() const { return state_.load(std::memory_order_relaxed) >> 1; }
  // During a stop.
  bool is_idle() const { return owner() == 0 && users_.load(std::memory_order_relaxed) == 0; }

  // These two reach no safepoint.
  bool try_enter(uint32_t id) {
    if (owner() != id) return try_acquire(id, 0);
    ++recursions_;
    return true;
  }
  void exit() {
    if (recursions_ == 0) return release();
    --recursions_;
  }
  void enter(JavaThread& thread);

  // For the owner. True if a notification ended the wait. Leaves the interrupt flag.
  bool wait(JavaThread& thread, int64_t milliseconds);
  void notify(JavaThread& thread, bool all);
  uint32_t times_entered() const { return recursions_ + 1; }

  Object* object;
  // The object's identity hash, or 0. It publishes nothing, so its accesses pair only with each other.
  std::atomic<uint32_t> hash{0};

 private:
  friend VirtualWaiter;
  struct Waiter;

  static constexpr uint32_t has_sleepers = 1;

  // Pairs with the exchange in release().
  bool try_acquire(uint32_t id, uint32_t sleepers) {
    uint32_t expected = 0;
    return state_.load(std::memory_order_relaxed) == 0 &&
           state_.compare_exchange_strong(expected, id << 1 | sleepers, std::memory_order_acquire);
  }
  void release();
  void acquire(JavaThread& thread);
  bool acquire_and_leave_blocked(JavaThread& thread);
  void await_notification(JavaThread& thread, Waiter& self, int64_t deadline);

  std::atomic<uint32_t> state_{0};  // owner << 1 | has_sleepers, and the futex.
  uint32_t recursions_ = 0;
  // Threads that will touch this record after a safepoint. Relaxed, because only stops read it.
  std::atomic<uint32_t> users_{0};
  Link waiting_, queued_;
  std::atomic<VirtualWaiter*> entrants_{nullptr};  // The queue of unmounted virtual threads.
};

}  // namespace fermata::vm
