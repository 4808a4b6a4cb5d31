// Keeps the threads that mark and sweep out of the heap, for the few stops that cannot work beside them.
//
// They work in the blocked state, so a stop alone does not wait for them. A young collection has no need to.
#pragma once

#include <atomic>

#include "platform/system.hpp"
#include "support/invariants.hpp"

namespace fermata::vm {

// The accesses to the state are sequentially consistent, and pair with each other.
class WorkGate {
 public:
  // For a worker. It waits while the gate is closed.
  class Pass {
   public:
    [[nodiscard]] explicit Pass(WorkGate& gate) : state_(gate.state_) {
      for (uint32_t seen = state_;;) {
        if ((seen & closed) != 0) {
          futex_wait(state_, seen);
          seen = state_;
        } else if (state_.compare_exchange_weak(seen, seen + 1)) {
          return;
        }
      }
    }
    ~Pass() {
      if (--state_ == closed) futex_wake(state_);
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

    // The worker asks this every few microseconds.
    bool must_leave() const { return (state_ & closed) != 0; }

   private:
    std::atomic<uint32_t>& state_;
  };

  // For a stop. It waits until every worker has left.
  class Closed {
   public:
    [[nodiscard]] explicit Closed(WorkGate& gate) : state_(gate.state_) {
      assert_world_is_stopped();
      for (uint32_t seen = state_ |= closed; seen != closed; seen = state_) futex_wait(state_, seen);
    }
    ~Closed() {
      state_ = 0;
      futex_wake(state_);
    }
    Closed(const Closed&) = delete;
    Closed& operator=(const Closed&) = delete;

   private:
    std::atomic<uint32_t>& state_;
  };

 private:
  static constexpr uint32_t closed = uint32_t{1} << 31;  // The other bits count the workers.

  alignas(64) std::atomic<uint32_t> state_{0};
};

}  // namespace fermata::vm
