// The mutex and the condition variable, which must never be stuck behind a stop.
#include "harness.hpp"

namespace fermata::test {
namespace {

TEST_P(Library, AStopCanTakeAMutexThatWasReleasedToAStoppedThread) {
  fermata_mutex mutex{};
  Worker first(*this);
  Worker second(*this);
  int entries = 0;
  fermata_mutex_lock(&mutex, nullptr);
  for (Worker* waiter : {&first, &second}) {
    waiter->start([&](fermata_thread* self) {
      const LockScope lock(mutex, self);
      ++entries;
    });
    waiter->await_asleep();
  }
  stop([&] {
    fermata_mutex_unlock(&mutex);
    // A waiter says that it is running just before it finds that it is held.
    await(
        [&] { return fermata_state(first.thread) + fermata_state(second.thread) == FERMATA_STATE_RUNNING; });
    const LockScope lock(mutex, nullptr);
    EXPECT_EQ(entries, 0);
  });
  first.finish();
  second.finish();
  EXPECT_EQ(entries, 2);
}

TEST_P(Library, AConditionsWaiterIsBlockedAndIsNotHeldWithTheMutex) {
  fermata_mutex mutex{};
  fermata_condition condition{};
  bool is_ready = false;
  Worker waiter(*this);
  for (const auto wake : {fermata_condition_signal, fermata_condition_broadcast}) {
    is_ready = false;
    waiter.start(
        [&](fermata_thread* self) { LockScope(mutex, self).wait(condition, [&] { return is_ready; }); });
    waiter.await_asleep();
    stop([&] {
      {
        const LockScope lock(mutex, nullptr);
        is_ready = true;
        wake(&condition);
      }
      await([&] { return fermata_state(waiter.thread) == FERMATA_STATE_RUNNING; });
      EXPECT_TRUE(fermata_mutex_try_lock(&mutex));
      fermata_mutex_unlock(&mutex);
    });
    waiter.finish();
  }
  const LockScope lock(mutex, nullptr);
  await([&] { return fermata_condition_wait(&condition, &mutex, nullptr, 1'000) == FERMATA_TIMED_OUT; });
  EXPECT_FALSE(fermata_mutex_try_lock(&mutex));
}

}  // namespace
}  // namespace fermata::test
