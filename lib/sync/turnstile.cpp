// The queue behind the turnstile. Each waiter sleeps on a word of its own, so passing a turn wakes one.
#include "sync/turnstile.hpp"

#include "sync/scope_exit.hpp"

namespace fermata::internal {

Turnstile::Verdict Turnstile::await(Waiter& waiter, Deadline deadline) {
  constexpr uint64_t spin_ns = 3'000;
  {
    const Locked locked(lock_);
    // Pairs with the release in pass(), which from now on must take the lock.
    if (state_.exchange(taken_with_queue, acquire) == vacant) return granted;
    queue_.append(waiter);
  }
  for (Spinner spinner(spin_ns); waiter.verdict.load(relaxed) == waiting && spinner.spin();) {
  }
  waiter.verdict.compare_exchange(waiting, asleep, relaxed);
  for (;;) {
    // Pairs with the exchange in decide().
    const auto verdict = static_cast<Verdict>(waiter.verdict.load(FERMATA_KEY(turn_is_received, acquire)));
    if (verdict != asleep) return verdict;
    if (futex_wait(waiter.verdict.address(), asleep, deadline)) continue;
    if (withdraw(waiter)) return timed_out;
    deadline = never;  // The holder has already picked this waiter.
  }
}

bool Turnstile::withdraw(Waiter& waiter) {
  const Locked locked(lock_);
  if (!waiter.is_listed()) return false;
  queue_.remove(waiter);
  return true;
}

void Turnstile::decide(Waiter& waiter, Verdict verdict) {
  const uint32_t* address = waiter.verdict.address();
  if (waiter.verdict.exchange(verdict, release) == asleep) futex_wake(address, 1);
}

void Turnstile::pass() {
  if (state_.compare_exchange(taken, vacant, release)) return;
  Waiter* next = nullptr;
  {
    const Locked locked(lock_);
    next = queue_.take_first();
    if (queue_.empty()) state_.store(next == nullptr ? vacant : taken, release);
  }
  if (next != nullptr) decide(*next, granted);
}

uint64_t Turnstile::serve_shared() {
  if (state_.load(relaxed) != taken_with_queue) return 0;
  // Only those already waiting, or a stream of requests would keep the world stopped.
  uint64_t limit = 0;
  {
    const Locked locked(lock_);
    for (const Waiter* waiter = queue_.first(); waiter != nullptr; waiter = queue_.after(*waiter)) ++limit;
  }
  uint64_t count = 0;
  for (; count < limit; ++count) {
    Waiter* waiter = nullptr;
    {
      const Locked locked(lock_);
      if (queue_.empty() || queue_.first()->shared_operation == nullptr) break;
      waiter = queue_.take_first();
    }
    const ScopeExit report([waiter] { decide(*waiter, served); });
    waiter->shared_operation(waiter->arg);
  }
  return count;
}

void Turnstile::reset_after_fork(bool still_taken) {
  lock_.reset();
  queue_ = {};
  state_.store(still_taken ? taken : vacant, relaxed);
}

}  // namespace fermata::internal
