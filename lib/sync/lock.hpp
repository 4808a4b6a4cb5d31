// The library's own mutex, for short sections that never wait for a stop.
// Unlocking wakes one sleeper, so ten thousand contenders cost ten thousand wake-ups.
#pragma once

#include "platform/atomic.hpp"
#include "platform/system.hpp"

namespace fermata::internal {

class Lock {
 public:
  void lock() {
    // Every acquire in this class pairs with the release in unlock().
    if (!word_.compare_exchange(unlocked, locked, acquire)) lock_contended();
  }

  void unlock() {
    const uint32_t* address = word_.address();
    if (word_.exchange(unlocked, release) == contended) futex_wake(address, 1);
  }

  // In the child of a fork, where the holder may no longer exist.
  void reset() { word_.store(unlocked, relaxed); }

 private:
  enum : uint32_t { unlocked, locked, contended };
  static constexpr uint64_t spin_ns = 1'000;

  [[gnu::noinline]] void lock_contended() {
    for (Spinner spinner(spin_ns); spinner.spin();)
      if (word_.load(relaxed) == unlocked && word_.compare_exchange(unlocked, locked, acquire)) return;
    while (word_.exchange(contended, acquire) != unlocked) futex_wait(word_.address(), contended);
  }

  Atomic<uint32_t> word_;
};

class Locked {
 public:
  explicit Locked(Lock& lock) : lock_(lock) { lock_.lock(); }
  Locked(const Locked&) = delete;
  ~Locked() { lock_.unlock(); }

 private:
  Lock& lock_;
};

}  // namespace fermata::internal
