// A futex mutex. The library's own sections under it are short, and never wait for a stop.
// Unlocking wakes one sleeper, so ten thousand contenders cost ten thousand wake-ups.
#pragma once

#include "platform/atomic.hpp"
#include "platform/system.hpp"

namespace fermata::internal {

// `Storage` is as for Atomic.
template <typename Storage>
class BasicLock {
 public:
  BasicLock() = default;
  explicit BasicLock(Storage word) : word_(word) {}

  // Every acquire in this class pairs with the release in unlock().
  bool try_lock() { return word_.compare_exchange(unlocked, locked, acquire); }

  void lock() {
    if (!try_lock())
      lock_contended([](const uint32_t* word, uint32_t expected) { futex_wait(word, expected); });
  }

  template <typename Sleep>
  [[gnu::noinline]] void lock_contended(Sleep sleep) {
    for (Spinner spinner(spin_ns); spinner.spin();)
      if (word_.load(relaxed) == unlocked && try_lock()) return;
    while (word_.exchange(contended, acquire) != unlocked) sleep(word_.address(), contended);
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

  Atomic<Storage> word_;
};

using Lock = BasicLock<uint32_t>;

template <typename Storage>
class Locked {
 public:
  explicit Locked(BasicLock<Storage>& lock) : lock_(lock) { lock_.lock(); }
  Locked(const Locked&) = delete;
  ~Locked() { lock_.unlock(); }

 private:
  BasicLock<Storage>& lock_;
};

}  // namespace fermata::internal
