// Waiting for the public mutex and condition variable.
#include "protocol/mutex.hpp"

#include "protocol/absence.hpp"

namespace fermata::internal {
namespace {

// A thread that has promised to reach no safepoint waits without one.
bool may_block(const Thread* self) { return self != nullptr && self->forbid_depth == 0; }

}  // namespace

void lock_contended(fermata_mutex& mutex, Thread* self) {
  lock_of(mutex).lock_contended([&](const uint32_t* word, uint32_t expected) {
    if (!may_block(self)) return static_cast<void>(futex_wait(word, expected));
    BlockedScope blocked(self);
    futex_wait(word, expected);
    ScopeExit pass_wake_up_on([word] { futex_wake(word, 1); });
    if (blocked.try_leave()) pass_wake_up_on.dismiss();
  });
}

bool wait(fermata_condition& condition, fermata_mutex& mutex, Thread* self, Deadline deadline) {
  Atomic<uint32_t&> waiters(condition.waiters);
  // The mutex orders these two before a wake() that follows a change to what is awaited.
  waiters.fetch_add(1, relaxed);
  const uint32_t sequence = Atomic<uint32_t&>(condition.sequence).load(relaxed);
  lock_of(mutex).unlock();
  bool is_in_time = true;
  const auto sleep = [&] {
    is_in_time = futex_wait(&condition.sequence, sequence, deadline);
    waiters.fetch_sub(1, relaxed);
  };
  if (may_block(self)) {
    const BlockedScope blocked(self);
    sleep();
  } else {
    sleep();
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
