#include "runtime/monitors/inflated_monitor.hpp"

#include "runtime/monitors/virtual_waiter.hpp"
#include "threads/recorder_events.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm {

// Lives on the waiting thread's stack, until that thread owns the monitor again.
//
//   asleep <-> awake -> gone         the waiter's own steps
//   asleep -> queued -> summoned     notify, and then a release
//   awake -> notified                notify
//
// The state's accesses are sequentially consistent and pair with each other, so the end of a timeout and a
// notification never both count.
struct InflatedMonitor::Waiter : WaitSetMember {
  enum State : uint8_t {
    awake,     // It may be held at a safepoint, so no wake-up is entrusted to it.
    asleep,    // In the blocked state, and it stays there unless it can become awake.
    gone,      // Timed out or interrupted.
    notified,  // It enters like any other thread.
    queued,    // Notified threads wake one for each release, since only one of them could enter.
    summoned,
  };

  explicit Waiter(JavaThread& waiter) : thread(waiter) {}
  bool change(State from, State to) { return state.compare_exchange_strong(from, to); }

  JavaThread& thread;
  std::atomic<State> state{awake};
  uint32_t notifier = 0;  // Its lock id. The monitor guards this.
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"  // GCC and Clang support it without a virtual base.
InflatedMonitor::Layout InflatedMonitor::layout() {
  static_assert(offsetof(Link, previous) == 0);
  return {offsetof(InflatedMonitor, state_), offsetof(InflatedMonitor, recursions_),
          offsetof(InflatedMonitor, queued_)};
}
#pragma GCC diagnostic pop

void InflatedMonitor::Link::unlink() {
  previous->next = next;
  next->previous = previous;
  previous = next = this;
}

void InflatedMonitor::Link::append_to(Link& list) {
  previous = std::exchange(list.previous, this);
  previous->next = this;
  next = &list;
}

void InflatedMonitor::release() {
  JavaThread* summoned = nullptr;
  if (!queued_.is_alone()) {
    auto& first = static_cast<Waiter&>(*queued_.next);
    summoned = &first.thread;
    first.unlink();
    first.state = Waiter::summoned;
  }
  // The exchange and the load pair with those of VirtualWaiter::enter_or_queue. Each kind of sleeper passes
  // the wake-up on to its own kind, so a virtual thread that finds no carrier holds up no platform thread.
  if ((state_.exchange(0) & has_sleepers) != 0) {
    futex_wake(state_, 1);
    if (entrants_ != nullptr) VirtualWaiter::summon_first(*this);
  }
  if (summoned != nullptr) summoned->waits.wait_permit.grant();
}

// False if the thread was held on its way, and so gave the monitor up again.
bool InflatedMonitor::acquire_and_leave_blocked(JavaThread& thread) {
  // A thread that has slept cannot know whether others still do, and assumes so.
  for (uint32_t sleepers = 0; !try_acquire(thread.stack.lock_id, sleepers); sleepers = has_sleepers) {
    // Relaxed: the bit only asks the exchange in release() for a wake-up.
    uint32_t seen = state_.load(std::memory_order_relaxed);
    if (seen != 0 && state_.compare_exchange_strong(seen, seen | has_sleepers, std::memory_order_relaxed))
      futex_wait(state_, seen | has_sleepers);
  }
  if (try_leave_blocked(thread)) return true;
  release();
  leave_blocked(thread);
  return false;
}

void InflatedMonitor::acquire(JavaThread& thread) {
  while (!try_acquire(thread.stack.lock_id, 0)) {
    enter_blocked(thread);
    if (acquire_and_leave_blocked(thread)) return;
  }
}

void InflatedMonitor::enter(JavaThread& thread) {
  if (try_enter(thread.stack.lock_id)) return;
  show_monitor(thread.waits.contended_monitor, object);
  users_.fetch_add(1, std::memory_order_relaxed);
  {
    const StatusScope status(thread, ThreadStatus::blocked);
    const uint32_t previous_owner = owner();
    acquire(thread);
    if (RecorderEvents* recorder = active_recorder())
      recorder->entered_monitor(thread, thread.waits.blocked.since.load(std::memory_order_relaxed), object,
                                previous_owner);
  }
  users_.fetch_sub(1, std::memory_order_relaxed);
  show_monitor(thread.waits.contended_monitor, nullptr);
}

// Returns with the waiter neither awake nor asleep. A summoned one may have the monitor already.
void InflatedMonitor::await_notification(JavaThread& thread, Waiter& self, int64_t deadline) {
  while (!is_interrupted(thread) && monotonic_nanoseconds() < deadline &&
         self.change(Waiter::awake, Waiter::asleep)) {
    enter_blocked(thread);
    thread.waits.wait_permit.await(deadline);
    if (!self.change(Waiter::asleep, Waiter::awake)) {
      while (self.state != Waiter::summoned) thread.waits.wait_permit.await(no_deadline);
      acquire_and_leave_blocked(thread);
      return;
    }
    leave_blocked(thread);
  }
  self.change(Waiter::awake, Waiter::gone);
}

bool InflatedMonitor::wait(JavaThread& thread, int64_t milliseconds) {
  const bool is_timed = milliseconds != 0;
  users_.fetch_add(1, std::memory_order_relaxed);
  show_monitor(thread.waits.awaited_monitor, object);
  const StatusScope status(thread, is_timed ? ThreadStatus::timed_waiting : ThreadStatus::waiting);
  Waiter self(thread);
  self.append_to(waiting_);
  const uint32_t recursions = std::exchange(recursions_, 0);
  release();

  await_notification(thread, self, is_timed ? deadline_after(milliseconds, 1'000'000) : no_deadline);
  const bool is_notified = self.state != Waiter::gone;
  if (is_notified) {
    if (owner() != thread.stack.lock_id) acquire(thread);
    end_status(thread, ThreadStatus::blocked);  // notify began it.
  } else {
    enter(thread);
  }

  if (RecorderEvents* recorder = active_recorder())
    recorder->waited_on_monitor(thread, thread.waits.waited.since.load(std::memory_order_relaxed), object,
                                milliseconds, self.notifier);
  self.unlink();
  recursions_ = recursions;
  show_monitor(thread.waits.awaited_monitor, nullptr);
  users_.fetch_sub(1, std::memory_order_relaxed);
  return is_notified;
}

void InflatedMonitor::notify(JavaThread& thread, bool all) {
  for (; !waiting_.is_alone(); thread.poll()) {
    auto& member = static_cast<WaitSetMember&>(*waiting_.next);
    member.unlink();
    if (member.is_virtual) {
      if (static_cast<VirtualWaiter&>(member).notify() && !all) return;
      continue;
    }
    auto& first = static_cast<Waiter&>(member);
    // It is bound to throw, perhaps for Thread.stop, and a notification would end with it.
    if (is_interrupted(first.thread)) {
      first.thread.waits.wait_permit.grant();
      continue;
    }
    Waiter::State seen = first.state;
    while (seen != Waiter::gone && !first.state.compare_exchange_weak(
                                       seen, seen == Waiter::asleep ? Waiter::queued : Waiter::notified)) {
    }
    if (seen == Waiter::gone) continue;
    first.notifier = thread.stack.lock_id;
    if (seen == Waiter::asleep) first.append_to(queued_);
    begin_status(first.thread, ThreadStatus::blocked);
    if (!all) return;
  }
}

}  // namespace fermata::vm
