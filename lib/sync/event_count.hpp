// Lets threads sleep until a condition on other atomics holds. Notifying costs one load unless
// somebody sleeps.
//
// The condition must be written and read with seq_cst: then either the sleeper sees the change, or the
// notifier sees the sleeper.
#pragma once

#include "platform/atomic.hpp"
#include "platform/system.hpp"

namespace fermata::internal {

class EventCount {
 public:
  // False if the deadline came first.
  template <typename Condition>
  bool await(Condition holds, uint64_t spin_ns, Deadline deadline = never) {
    for (Spinner spinner(spin_ns); !holds();) {
      if (!spinner.spin()) return sleep_until(holds, deadline);
    }
    return true;
  }

  void notify_all() { notify_through(everyone); }

  // Wakes up to `first` sleepers, and leaves it to the quickest of those to wake the rest.
  void notify_through(int first) {
    for (;;) {
      // Pairs with the fetch_or in sleep_until().
      const uint32_t word = word_.load(FERMATA_KEY(notifier_sees_sleeper, seq_cst));
      if ((word & has_sleepers) == 0) return;
      const uint32_t next = (word - has_sleepers + one_event) | (first == everyone ? 0 : relay_is_owed);
      if (word_.compare_exchange(word, next, seq_cst)) return futex_wake(word_.address(), first);
    }
  }

 private:
  static constexpr uint32_t has_sleepers = 1;
  static constexpr uint32_t relay_is_owed = 2;
  static constexpr uint32_t one_event = 4;

  template <typename Condition>
  bool sleep_until(Condition holds, Deadline deadline) {
    do {
      const uint32_t word = word_.fetch_or(has_sleepers, FERMATA_KEY(sleeper_announces, seq_cst));
      if (holds()) return true;
      if (!futex_wait(word_.address(), word | has_sleepers, deadline)) return holds();
      relay();
    } while (!holds());
    return true;
  }

  void relay() {
    // Pairs with the exchange in notify_through().
    if ((word_.load(seq_cst) & relay_is_owed) != 0 &&
        (word_.fetch_clear(relay_is_owed, seq_cst) & relay_is_owed) != 0)
      futex_wake(word_.address(), everyone);
  }

  Atomic<uint32_t> word_;
};

}  // namespace fermata::internal
