// Where threads wait while the world is stopped, and where the requester waits for them.
//
// The epoch counts up, and is odd during a stop. A thread waits for the end of one epoch, never for
// "no stop", so the next stop cannot keep it waiting: that is what makes stops fair.
#pragma once

#include "platform/processors.hpp"
#include "protocol/thread.hpp"

namespace fermata::internal {

class Gate {
 public:
  explicit Gate(Processors processors) : processors_(processors) { expect(0); }

  static bool is_closed(uint64_t epoch) { return epoch % 2 == 1; }
  static uint64_t stop_number(uint64_t epoch) { return epoch / 2 + 1; }

  // Pairs with the stores in close() and open().
  uint64_t epoch() const { return epoch_.load(FERMATA_KEY(thread_sees_epoch, seq_cst)); }

  // For the holder of the turn.
  uint64_t next_epoch() const { return epoch_.load(relaxed) + 1; }
  void close(uint64_t epoch) { epoch_.store(epoch, FERMATA_KEY(gate_closes, seq_cst)); }
  // Passing the turn, which must come next, is the update.
  void open() { epoch_.store(next_epoch(), FERMATA_KEY(gate_opens, seq_cst_before_update)); }
  // Decides how long waiting threads spin. They may read an older value, which costs only time.
  void expect(uint32_t threads) {
    const uint32_t spin_ns = processors_.spin_ns(threads, full_spin_ns);
    if (spin_ns_.load(relaxed) != spin_ns) spin_ns_.store(spin_ns, relaxed);
  }

  // For whoever has opened the gate, who may have passed the turn since.
  void wake_waiters();

  void await_open(uint64_t epoch, bool may_help);

  // False if work is already being shared.
  bool share(uint32_t max_helpers, void (*work)(void*), void* arg);

  // The opening of the gate orders these two.
  void note_code_patched() { code_version_.fetch_add(1, relaxed); }
  uint64_t code_version() const { return code_version_.load(relaxed); }

  // The countdown only tells a sleeping requester when to look at the threads again. Each bit::counted
  // stands for one unit of it, whichever stop set the bit, so it is never reset.
  void count(Thread& thread);
  void uncount(Thread& thread);
  void count_down(Thread& thread);
  // Keeps the countdown above zero while the requester is still counting.
  void begin_counting() { countdown_.fetch_add(1, relaxed); }
  bool await_countdown(Deadline deadline);
  Thread* last_counted() const { return last_counted_.load(relaxed); }

  void reset_after_fork(bool still_closed);

 private:
  // About what it costs to sleep and be woken.
  static constexpr uint64_t full_spin_ns = 30'000;

  // The fields of `job_`.
  static constexpr uint64_t one_helper = 1;
  static constexpr uint64_t one_vacancy = uint64_t{1} << 16;
  static constexpr uint64_t one_generation = uint64_t{1} << 32;
  static constexpr uint64_t helpers = one_vacancy - 1;
  static constexpr uint64_t vacancies = one_generation - one_vacancy;

  void help(uint64_t& last_generation);

  alignas(2 * cache_line) Atomic<uint64_t> epoch_;
  Atomic<uint64_t> code_version_;
  Atomic<uint64_t> job_;
  Atomic<uint32_t> spin_ns_;  // Zero if there is not a processor for each thread.
  EventCount changes_;
  const Processors processors_;

  alignas(2 * cache_line) Atomic<uint32_t> countdown_;
  Atomic<Thread*> last_counted_;
  Atomic<bool> sharing_;
  EventCount helpers_left_;
  void (*work_)(void*) = nullptr;
  void* work_arg_ = nullptr;
};

}  // namespace fermata::internal
