// Where threads wait while the world is stopped, and where the requester waits for them.
//
// The epoch counts up, and is odd during a stop. A thread waits for the end of one epoch, never for
// "no stop", so the next stop cannot keep it waiting: that is what makes stops fair.
#pragma once

#include "protocol/thread.hpp"

namespace fermata::internal {

class Gate {
 public:
  explicit Gate(uint32_t processors) : processors_(processors) {}

  static bool is_closed(uint64_t epoch) { return epoch % 2 == 1; }
  static uint64_t stop_number(uint64_t epoch) { return epoch / 2 + 1; }

  // Pairs with the stores in close() and open().
  uint64_t epoch() const { return epoch_.load(FERMATA_KEY(thread_sees_epoch, seq_cst)); }

  // For the holder of the turn.
  uint64_t next_epoch() const { return epoch_.load(relaxed) + 1; }
  void close(uint64_t epoch) { epoch_.store(epoch, FERMATA_KEY(gate_closes, seq_cst)); }
  void open();
  // Waiting threads spin only while each of them can have a processor.
  void expect(uint32_t threads) {
    const bool crowded = threads >= processors_;
    if (crowded_.load(relaxed) != crowded) crowded_.store(crowded, relaxed);
  }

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
  Atomic<bool> crowded_;
  EventCount changes_;
  const uint32_t processors_;

  alignas(2 * cache_line) Atomic<uint32_t> countdown_;
  Atomic<Thread*> last_counted_;
  Atomic<bool> sharing_;
  EventCount helpers_left_;
  void (*work_)(void*) = nullptr;
  void* work_arg_ = nullptr;
};

}  // namespace fermata::internal
