#include "threads/waiting.hpp"

#include <sched.h>

#include "support/clocks.hpp"
#include "threads/recorder_events.hpp"

namespace fermata::vm {
namespace {

void show_status(const JavaThread& thread, ThreadStatus status) {
  if (thread.object != nullptr) thread_fields::status.set(thread.object, status);
}

WaitStatistics& statistics_of(JavaThread& thread, ThreadStatus status) {
  return status == ThreadStatus::blocked ? thread.waits.blocked : thread.waits.waited;
}

// A statistic has one writer at a time. The store of the status that follows orders it for readers.
void add(std::atomic<int64_t>& statistic, int64_t amount) {
  statistic.store(statistic.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

}  // namespace

void begin_status(JavaThread& thread, ThreadStatus status) {
  WaitStatistics& statistics = statistics_of(thread, status);
  add(statistics.count, 1);
  statistics.since.store(monotonic_nanoseconds(), std::memory_order_relaxed);
  show_status(thread, status);
}

void end_status(JavaThread& thread, ThreadStatus status) {
  WaitStatistics& statistics = statistics_of(thread, status);
  const int64_t total = statistics.total_nanoseconds();
  // A negative start tells RunningObserver, with whose loads these pair, that the wait may be counted twice.
  statistics.since.store(-1, std::memory_order_relaxed);
  statistics.nanoseconds.store(total, std::memory_order_release);
  statistics.since.store(0, std::memory_order_release);
  show_status(thread, ThreadStatus::runnable);
}

void count_instant_wait(JavaThread& thread) { add(thread.waits.waited.count, 1); }

// The flag is a volatile Java field: these accesses pair with the store in Thread.interrupt.
bool is_interrupted(const JavaThread& thread) {
  return thread.object != nullptr && thread_fields::interrupted.atomic(thread.object).load();
}

bool take_interrupt(JavaThread& thread) {
  return is_interrupted(thread) && thread_fields::interrupted.atomic(thread.object).exchange(false);
}

void sleep_thread(JavaThread& thread, int64_t count, int64_t unit_nanoseconds) {
  FERMATA_VM_ASSERT(count >= 0);
  RecorderEvents* const recorder = active_recorder();
  const int64_t start = recorder != nullptr ? monotonic_nanoseconds() : 0;
  if (count == 0) {
    count_instant_wait(thread);
    yield_thread(thread);
  } else {
    const StatusScope status(thread, ThreadStatus::sleeping);
    const int64_t deadline = deadline_after(count, unit_nanoseconds);
    // Whoever sets the flag grants the permit afterwards.
    while (!is_interrupted(thread) && monotonic_nanoseconds() < deadline) {
      const BlockedScope blocked(thread);
      thread.waits.wait_permit.await(deadline);
    }
  }
  if (recorder != nullptr) recorder->slept(thread, start, count / (1'000'000 / unit_nanoseconds));
}

void yield_thread(JavaThread& thread) {
  const BlockedScope blocked(thread);
  sched_yield();
}

void park_thread(JavaThread& thread, bool is_absolute, int64_t time) {
  if (thread.waits.park_permit.try_take() || is_interrupted(thread)) return count_instant_wait(thread);
  const bool is_timed = is_absolute || time != 0;
  const int64_t count = is_absolute && time > 0 ? time - milliseconds_since_epoch() : time;
  if (is_timed && count <= 0) return count_instant_wait(thread);
  const StatusScope status(thread, is_timed ? ThreadStatus::timed_parked : ThreadStatus::parked);
  {
    const BlockedScope blocked(thread);
    thread.waits.park_permit.await(is_timed ? deadline_after(count, is_absolute ? 1'000'000 : 1)
                                            : no_deadline);
  }
  if (RecorderEvents* recorder = active_recorder())
    recorder->parked(thread, thread.waits.waited.since.load(std::memory_order_relaxed), is_absolute, time);
}

void unpark_thread(JavaThread& thread, Ref object) {
  JavaThread* target = record_of(object);
  if (target == nullptr) return;
  const BlockedScope blocked(thread);  // Waking an idle processor can take tens of microseconds.
  target->waits.park_permit.grant();
}

void wake_interrupted_thread(Ref object) {
  if (JavaThread* target = record_of(object)) {
    target->waits.park_permit.grant();
    target->waits.wait_permit.grant();
  }
}

}  // namespace fermata::vm
