// Gives requesters their turns in order of arrival. A turn is not tied to a thread: any may pass it on.
#pragma once

#include "sync/list.hpp"
#include "sync/lock.hpp"

namespace fermata::internal {

class Turnstile {
 public:
  enum Verdict : uint32_t { waiting, asleep, granted, served, timed_out };

  struct Waiter : ListLinks<Waiter> {
    // If set, the holder of the turn may run this in the waiter's place.
    void (*shared_operation)(void*) = nullptr;
    void* arg = nullptr;
    Atomic<uint32_t> verdict;
  };

  // Pairs with the release in pass().
  bool try_take() { return state_.compare_exchange(vacant, taken, acquire); }
  Verdict await(Waiter& waiter, Deadline deadline);
  void pass();

  // For the holder: runs the shared operations now at the head of the queue, and counts them.
  uint64_t serve_shared();

  bool is_taken() const { return state_.load(relaxed) != vacant; }
  void reset_after_fork(bool still_taken);

 private:
  enum : uint32_t { vacant, taken, taken_with_queue };

  static void decide(Waiter& waiter, Verdict verdict);
  bool withdraw(Waiter& waiter);

  Atomic<uint32_t> state_;
  Lock lock_;
  List<Waiter> queue_;
};

}  // namespace fermata::internal
