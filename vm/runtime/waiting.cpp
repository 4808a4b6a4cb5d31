#include "runtime/waiting.hpp"

#include <sched.h>

#include "runtime/exceptions.hpp"
#include "support/clocks.hpp"

namespace fermata::vm {
namespace {

// The flag is a volatile Java field: these accesses pair with the store in Thread.interrupt.
bool is_interrupted(const JavaThread& thread) {
  return thread.object != nullptr && thread_fields::interrupted.atomic(thread.object).load();
}

void show_status(const JavaThread& thread, ThreadStatus status) {
  // Pairs with the volatile read in Thread.getState.
  if (thread.object != nullptr)
    thread_fields::status.atomic(thread.object).store(status, std::memory_order_release);
}

// Only the thread itself writes a statistic, and readers need no order.
void add(std::atomic<int64_t>& statistic, int64_t amount) {
  statistic.store(statistic.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

}  // namespace

StatusScope::StatusScope(JavaThread& thread, ThreadStatus status)
    : thread_(thread),
      statistics_(status == ThreadStatus::blocked ? thread.blocked : thread.waited),
      start_(monotonic_nanoseconds()) {
  add(statistics_.count, 1);
  show_status(thread, status);
}

StatusScope::~StatusScope() {
  add(statistics_.nanoseconds, monotonic_nanoseconds() - start_);
  show_status(thread_, ThreadStatus::runnable);
}

bool take_interrupt(JavaThread& thread) {
  return is_interrupted(thread) && thread_fields::interrupted.atomic(thread.object).exchange(false);
}

void await_interruptibly(JavaThread& thread, int64_t deadline, const std::atomic<bool>& condition) {
  // Whoever makes one of these true grants the permit afterwards, and that orders the load.
  while (!condition.load(std::memory_order_relaxed) && !is_interrupted(thread) &&
         monotonic_nanoseconds() < deadline) {
    const BlockedScope blocked(thread);
    thread.wait_permit.await(deadline);
  }
}

void sleep_thread(JavaThread& thread, int64_t milliseconds) {
  if (milliseconds < 0) throw_new(thread, errors::illegal_argument, "timeout value is negative");
  if (milliseconds == 0) {
    yield_thread(thread);
  } else {
    const StatusScope status(thread, ThreadStatus::sleeping);
    await_interruptibly(thread, deadline_after(milliseconds, 1'000'000), false);
  }
  if (take_interrupt(thread)) throw_new(thread, errors::interrupted, "sleep interrupted");
}

void yield_thread(JavaThread& thread) {
  const BlockedScope blocked(thread);
  sched_yield();
}

void park_thread(JavaThread& thread, bool is_absolute, int64_t time) {
  if (thread.park_permit.try_take() || is_interrupted(thread)) return;
  const bool is_timed = is_absolute || time != 0;
  const int64_t count = is_absolute && time > 0 ? time - milliseconds_since_epoch() : time;
  if (is_timed && count <= 0) return;
  const StatusScope status(thread, is_timed ? ThreadStatus::timed_parked : ThreadStatus::parked);
  const BlockedScope blocked(thread);
  thread.park_permit.await(is_timed ? deadline_after(count, is_absolute ? 1'000'000 : 1) : no_deadline);
}

void unpark_thread(JavaThread& thread, Ref object) {
  JavaThread* target = record_of(object);
  if (target == nullptr) return;
  const BlockedScope blocked(thread);  // Waking an idle processor can take tens of microseconds.
  target->park_permit.grant();
}

void wake_interrupted_thread(Ref object) {
  if (JavaThread* target = record_of(object)) {
    target->park_permit.grant();
    target->wait_permit.grant();
  }
}

}  // namespace fermata::vm
