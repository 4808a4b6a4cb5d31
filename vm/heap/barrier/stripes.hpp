// Several copies of a structure that the barrier writes to, so that threads seldom share a cache line.
//
// A copy for each thread would have to be found again by every stop, however long its thread has slept.
#pragma once

#include <atomic>
#include <bit>
#include <memory>
#include <span>

namespace fermata::vm {

// Counts threads in the order of their first call.
inline size_t number_of_calling_thread() {
  static constinit std::atomic<size_t> last_number{0};
  [[gnu::tls_model("initial-exec")]] static constinit thread_local size_t number = 0;
  if (number == 0) [[unlikely]]
    number = last_number.fetch_add(1, std::memory_order_relaxed) + 1;  // Pairs only with itself.
  return number;
}

template <typename Stripe>
class Stripes {
 public:
  explicit Stripes(size_t processors)
      : count_(std::bit_ceil(2 * processors)), stripes_(std::make_unique_for_overwrite<Stripe[]>(count_)) {}

  // Other threads may have the same.
  Stripe& own() { return stripes_[number_of_calling_thread() & (count_ - 1)]; }
  std::span<Stripe> all() { return {stripes_.get(), count_}; }

 private:
  const size_t count_;
  const std::unique_ptr<Stripe[]> stripes_;
};

}  // namespace fermata::vm
