// Waiting for the public mutex and condition variable.
#include "protocol/mutex.hpp"

#include "protocol/transitions.hpp"

namespace fermata::internal {
namespace {

// A thread that has promised to reach no safepoint waits without one.
Thread* if_it_may_block(Thread* self) { return self != nullptr && self->forbid_depth == 0 ? self : nullptr; }

}  // namespace

void lock_contended(fermata_mutex& mutex, Thread* self) {
  lock_of(mutex).lock_contended([&](const uint32_t* word, uint32_t expected) {
    BlockedScope blocked(if_it_may_block(self));
    futex_wait(word, expected);
    if (!blocked.try_leave()) futex_wake(word, 1);
  });
}

bool wait(fermata_condition& condition, fermata_mutex& mutex, Thread* self, Deadline deadline) {
  Atomic<uint32_t&> waiters(condition.waiters);
  // The mutex orders these two before a wake() that follows a change to what is awaited.
  waiters.fetch_add(1, relaxed);
  const uint32_t sequence = Atomic<uint32_t&>(condition.sequence).load(relaxed);
  lock_of(mutex).unlock();
  bool is_in_time = true;
  {
    const BlockedScope blocked(if_it_may_block(self));
    is_in_time = futex_wait(&condition.sequence, sequence, deadline);
    waiters.fetch_sub(1, relaxed);
  }
  lock(mutex, self);
  return is_in_time;
}

void wake(fermata_condition& condition, int count) {
  if (Atomic<uint32_t&>(condition.waiters).load(relaxed) == 0) return;
  Atomic<uint32_t&>(condition.sequence).fetch_add(1, relaxed);
  futex_wake(&condition.sequence, count);
}

}  // namespace fermata::internal
