// The two waits of a stop, and the work that waiting threads share.
#include "protocol/gate.hpp"

#include <algorithm>

#include "sync/scope_exit.hpp"

namespace fermata::internal {

void Gate::wake_waiters() {
  // Waking more threads than there are idle processors would cost the requester its own, for as many
  // time slices as there are threads.
  const bool is_crowded = spin_ns_.load(relaxed) == 0;
  changes_.notify_through(is_crowded ? std::max<int>(processors_.count - 1, 1) : everyone);
}

void Gate::await_open(uint64_t closed_epoch, bool may_help) {
  uint64_t last_generation = 0;
  for (;;) {
    bool is_open = false;
    const auto open_or_work = [&] {
      // A look takes the line from the requester, which may be about to close the gate again. So this wait
      // looks half as often as others.
      pause_processor();
      is_open = epoch() != closed_epoch;
      if (is_open || !may_help) return is_open;
      // Pairs with the store in share().
      const uint64_t job = job_.load(seq_cst);
      return (job & vacancies) != 0 && job / one_generation != last_generation;
    };
    changes_.await(open_or_work, spin_ns_.load(relaxed));
    if (is_open) return;
    // Work that unwinds must not take its thread out of the stop.
    ScopeExit stay_stopped([&] { await_open(closed_epoch, false); });
    help(last_generation);
    stay_stopped.dismiss();
  }
}

void Gate::help(uint64_t& last_generation) {
  const uint64_t job = job_.load(relaxed);
  // Pairs with the store in share(), which published the work.
  if ((job & vacancies) == 0 || !job_.compare_exchange(job, job - one_vacancy + one_helper, acquire)) return;
  last_generation = job / one_generation;
  const ScopeExit leave([this] {
    // Pairs with the wait in share().
    job_.fetch_sub(one_helper, seq_cst);
    helpers_left_.notify_all();
  });
  work_(work_arg_);
}

bool Gate::share(uint32_t max_helpers, void (*work)(void*), void* arg) {
  // Pairs with the store below.
  if (sharing_.exchange(true, acquire)) return false;
  work_ = work;
  work_arg_ = arg;
  const uint64_t generation = job_.load(relaxed) / one_generation % UINT32_MAX + 1;
  job_.store(generation * one_generation + std::min<uint64_t>(max_helpers, helpers) * one_vacancy, seq_cst);
  if (max_helpers != 0) changes_.notify_all();
  const ScopeExit finish([this] {
    job_.fetch_clear(vacancies, seq_cst);
    helpers_left_.await([this] { return (job_.load(seq_cst) & helpers) == 0; },
                        processors_.spin_ns(1, full_spin_ns));
    sharing_.store(false, release);
  });
  work(arg);
  return true;
}

void Gate::count(Thread& thread) {
  countdown_.fetch_add(1, relaxed);
  // Pairs with announce_safe() and answer_stop(): either they see the bit, or the requester's next look
  // sees the thread safe.
  thread.bits().fetch_or(bit::counted, FERMATA_KEY(requester_counts_thread, seq_cst));
}

void Gate::uncount(Thread& thread) {
  if ((thread.bits().fetch_clear(bit::counted, acquire) & bit::counted) != 0) count_down(thread);
}

void Gate::count_down(Thread& thread) {
  last_counted_.store(&thread, relaxed);
  // Pairs with the load in await_countdown().
  if (countdown_.fetch_sub(1, release) == 1) futex_wake(countdown_.address(), 1);
}

bool Gate::await_countdown(Deadline deadline) {
  countdown_.fetch_sub(1, relaxed);
  while (const uint32_t remaining = countdown_.load(acquire)) {
    if (!futex_wait(countdown_.address(), remaining, deadline)) return false;
  }
  return true;
}

void Gate::reset_after_fork(bool still_closed) {
  if (is_closed(epoch()) && !still_closed) open();
  countdown_.store(0, relaxed);
  job_.fetch_clear(helpers | vacancies, relaxed);
  sharing_.store(false, relaxed);
}

}  // namespace fermata::internal
