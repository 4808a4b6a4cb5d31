// Keeps a thread of low priority from holding up a stop while unrelated threads have its processor.
//
// When a requester has to sleep, it and the late threads all get the best priority among them: the late
// threads until the world has stopped, and the requester until it has released the world. No thread is
// made a real-time one. Where the kernel refuses, nothing changes.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "platform/priority.hpp"

namespace fermata::internal {

class PriorityLoan {
 public:
  bool make(pid_t borrower, Priority own, int nice);
  bool is_outstanding() const { return borrower_ != 0; }
  void repay();

 private:
  pid_t borrower_ = 0;
  Priority own_{};
  Priority lent_{};
};

// For the holder of the turn.
class PriorityLoans {
 public:
  static constexpr size_t max_late = 32;

  // Each priority takes a system call to read, so a domain whose threads are all equal seldom looks.
  bool is_worth_looking(uint64_t now_ns) const { return now_ns >= next_look_ns_; }
  void lend(pid_t requester, std::span<const pid_t> late, uint64_t now_ns);
  void repay_late_threads();

  bool has_raised_requester() const { return requester_.is_outstanding(); }
  // The requester's loan outlasts its turn.
  PriorityLoan take_requesters();
  static void repay_requester(PriorityLoan loan);

  void reset_after_fork();

 private:
  PriorityLoan requester_;
  uint32_t late_count_ = 0;
  bool has_ever_lent_ = false;
  uint64_t next_look_ns_ = 0;
  std::array<PriorityLoan, max_late> late_;
};

}  // namespace fermata::internal
