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

  void notify_all() {
    // Pairs with the fetch_or in sleep_until().
    const uint32_t word = word_.load(FERMATA_KEY(notifier_sees_sleeper, seq_cst));
    // Adding one clears the flag and changes the count. If the exchange fails, another notifier did both.
    if ((word & has_sleepers) != 0 && word_.compare_exchange(word, word + 1, seq_cst))
      futex_wake(word_.address(), everyone);
  }

 private:
  static constexpr uint32_t has_sleepers = 1;

  template <typename Condition>
  bool sleep_until(Condition holds, Deadline deadline) {
    do {
      const uint32_t word = word_.fetch_or(has_sleepers, seq_cst) | has_sleepers;
      if (holds()) return true;
      if (!futex_wait(word_.address(), word, deadline)) return holds();
    } while (!holds());
    return true;
  }

  Atomic<uint32_t> word_;
};

}  // namespace fermata::internal
