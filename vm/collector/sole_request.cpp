#include "collector/sole_request.hpp"

#include "threads/states.hpp"

namespace fermata::vm {

// The time limit is for a requester that an agent has suspended on its way to the stop.
bool SoleRequest::take_or_await(JavaThread& thread, FunctionRef<bool()> is_served) {
  constexpr int64_t most_nanoseconds = 100'000'000;
  const int64_t deadline = deadline_after(1, most_nanoseconds);
  while (is_taken_.exchange(1) != 0 && monotonic_nanoseconds() < deadline) {
    {
      const BlockedScope blocked(thread);
      ++waiters_;
      futex_wait(is_taken_, 1, deadline);
      --waiters_;
    }
    if (is_served()) return false;
  }
  return true;
}

void SoleRequest::give_back() { is_taken_ = 0; }

void SoleRequest::wake_waiters(JavaThread& thread) {
  if (waiters_ == 0) return;
  const BlockedScope blocked(thread);
  futex_wake(is_taken_);
}

}  // namespace fermata::vm
