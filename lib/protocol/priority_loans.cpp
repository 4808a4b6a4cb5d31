// Invariant: one stop in the process lends at a time, or one could take another's loan for a thread's own
// priority, and restore that for good.
#include "protocol/priority_loans.hpp"

#include <algorithm>
#include <utility>

#include "platform/atomic.hpp"

namespace fermata::internal {
namespace {

// Each exchange pairs with the store that ended the last lending.
Atomic<bool&> is_lending() {
  static bool flag;
  return Atomic<bool&>(flag);
}

}  // namespace

bool PriorityLoan::make(pid_t borrower, Priority own, int nice) {
  if (!own.is_time_shared() || own.niceness() <= nice) return false;
  const Priority lent{own.policy == SCHED_IDLE ? SCHED_OTHER : own.policy, nice, own.resets_on_fork};
  if (!lent.give_to(borrower)) return false;
  borrower_ = borrower;
  own_ = own;
  lent_ = lent;
  return true;
}

void PriorityLoan::repay() {
  // A priority that the host has set meanwhile stands.
  if (Priority::of(borrower_) == lent_) own_.give_to(borrower_);
  borrower_ = 0;
}

void PriorityLoans::lend(pid_t requester, std::span<const pid_t> late, uint64_t now_ns) {
  constexpr uint64_t interval_ns = 10'000'000;
  if (!has_ever_lent_) next_look_ns_ = now_ns + interval_ns;
  const std::optional<Priority> own = Priority::of(requester);
  if (!own || is_lending().exchange(true, acquire)) return;
  std::array<std::optional<Priority>, max_late> theirs;
  int best = own->niceness();
  for (size_t index = 0; index < late.size(); ++index) {
    theirs[index] = Priority::of(late[index]);
    if (theirs[index]) best = std::min(best, theirs[index]->niceness());
  }
  for (size_t index = 0; index < late.size(); ++index)
    if (theirs[index] && late_[late_count_].make(late[index], *theirs[index], best)) ++late_count_;
  if (!requester_.make(requester, *own, best) && late_count_ == 0) return is_lending().store(false, release);
  has_ever_lent_ = true;
  next_look_ns_ = 0;
}

void PriorityLoans::repay_late_threads() {
  if (late_count_ == 0) return;
  while (late_count_ != 0) late_[--late_count_].repay();
  if (!has_raised_requester()) is_lending().store(false, release);
}

PriorityLoan PriorityLoans::take_requesters() { return std::exchange(requester_, {}); }

void PriorityLoans::repay_requester(PriorityLoan loan) {
  loan.repay();
  is_lending().store(false, release);
}

void PriorityLoans::reset_after_fork() {
  *this = {};
  is_lending().store(false, relaxed);
}

}  // namespace fermata::internal
