// The fields of the VirtualThread are volatile, and each access here pairs with those of the JDK's
// VirtualThread.afterYield: that sets the state and then reads `notified`, and notify does the reverse.
#include "runtime/monitors/virtual_waiter.hpp"

#include "threads/recorder_events.hpp"
#include "threads/states.hpp"
#include "threads/virtual_thread_fields.hpp"

namespace fermata::vm {
namespace {

// One for all monitors, since every wake-up passes through the one unblocker anyway.
Mutex<LockRank::virtual_waiters>& queue_lock = immortal<Mutex<LockRank::virtual_waiters>>();
constinit Permit unblocker_permit;

}  // namespace

VirtualWaiter::VirtualWaiter(InflatedMonitor& monitor, Ref virtual_thread)
    : monitor_(monitor), thread_(strong_global_references.add(virtual_thread)) {
  is_virtual = true;
  if (active_recorder() != nullptr) since_ = monotonic_nanoseconds();
  other_thread_ = monitor.owner();
  monitor_.users_.fetch_add(1, std::memory_order_relaxed);
}

VirtualWaiter::~VirtualWaiter() {
  FERMATA_VM_ASSERT(place_ == Place::free && is_alone());
  monitor_.users_.fetch_sub(1, std::memory_order_relaxed);
  strong_global_references.remove(thread_);
}

// The stores to a queue pair with the load in InflatedMonitor::release. All other accesses hold the lock.
void VirtualWaiter::push_front(Queue& queue) {
  if (VirtualWaiter* last = queue) {
    next_in_queue_ = std::exchange(last->next_in_queue_, this);
  } else {
    queue = next_in_queue_ = this;
  }
}

void VirtualWaiter::push_back(Queue& queue) {
  push_front(queue);
  queue = this;
}

VirtualWaiter* VirtualWaiter::pop_front(Queue& queue) {
  VirtualWaiter* const last = queue;
  if (last == nullptr) return nullptr;
  VirtualWaiter* const first = last->next_in_queue_;
  last->next_in_queue_ = first->next_in_queue_;
  if (first == last) queue = nullptr;
  return first;
}

void VirtualWaiter::begin_waiting(int64_t milliseconds) {
  using enum VirtualThreadState;
  // No notifier can come before the release.
  virtual_thread_fields::notified.atomic(*thread_).store(false);
  virtual_thread_fields::timeout.set(*thread_, milliseconds);
  virtual_thread_fields::state.atomic(*thread_).store(milliseconds != 0 ? beginning_timed_wait
                                                                        : beginning_to_wait);
  timeout_ = milliseconds;
  other_thread_ = 0;
  place_ = Place::waiting;
  append_to(monitor_.waiting_);
  recursions_ = std::exchange(monitor_.recursions_, 0);
  monitor_.release();
}

// This is in the queue already, so a release that finds the bit finds the queue too. The exchanges pair with
// that of the release.
bool VirtualWaiter::try_acquire_or_ask_for_summons(uint32_t lock_id) {
  constexpr uint32_t has_sleepers = InflatedMonitor::has_sleepers;
  // The release that summoned this one has cleared the bit, which the rest of the queue still needs.
  while (!monitor_.try_acquire(lock_id, next_in_queue_ != this ? has_sleepers : 0)) {
    uint32_t seen = monitor_.state_.load(std::memory_order_relaxed);
    if (seen != 0 && monitor_.state_.compare_exchange_strong(seen, seen | has_sleepers)) return false;
  }
  return true;
}

bool VirtualWaiter::enter_or_queue(uint32_t lock_id) {
  const std::lock_guard lock(queue_lock);
  if (place_ == Place::free || place_ == Place::waiting) {
    push_front(monitor_.entrants_);
    if (try_acquire_or_ask_for_summons(lock_id)) {
      pop_front(monitor_.entrants_);
      place_ = Place::free;
      unlink();
      monitor_.recursions_ = recursions_;
      return true;
    }
    // One that was summoned in vain stays at the front. For a newcomer, this turns the front into the back.
    if (!has_had_turn_) monitor_.entrants_ = this;
    place_ = Place::queued;
  }
  virtual_thread_fields::state.atomic(*thread_).store(VirtualThreadState::blocking);
  return false;
}

void VirtualWaiter::record_wait(JavaThread& thread) const {
  RecorderEvents* const recorder = since_ != 0 ? active_recorder() : nullptr;
  if (recorder == nullptr) return;
  timeout_ < 0 ? recorder->entered_monitor(thread, since_, monitor_.object, other_thread_)
               : recorder->waited_on_monitor(thread, since_, monitor_.object, timeout_, other_thread_);
}

bool VirtualWaiter::notify() {
  using enum VirtualThreadState;
  const std::lock_guard lock(queue_lock);
  if (place_ != Place::waiting) return false;
  place_ = Place::queued;
  was_notified_ = true;
  other_thread_ = monitor_.owner();
  push_back(monitor_.entrants_);
  monitor_.state_.fetch_or(InflatedMonitor::has_sleepers);  // For this thread's own release.
  virtual_thread_fields::notified.atomic(*thread_).store(true);
  // In any other state, the JDK is about to look at `notified`, or to mount the thread anyway.
  const std::atomic_ref state = virtual_thread_fields::state.atomic(*thread_);
  if (VirtualThreadState seen = state; seen == waiting || seen == in_timed_wait)
    state.compare_exchange_strong(seen, blocked);
  return true;
}

void VirtualWaiter::summon_first(InflatedMonitor& monitor) {
  {
    const std::lock_guard lock(queue_lock);
    VirtualWaiter* const first = pop_front(monitor.entrants_);
    if (first == nullptr) return;
    first->place_ = Place::summoned;
    first->has_had_turn_ = true;
    first->push_back(summoned_);
  }
  unblocker_permit.grant();
}

Ref VirtualWaiter::take_summoned(JavaThread& thread) {
  for (;;) {
    {
      const std::lock_guard lock(queue_lock);
      if (VirtualWaiter* first = pop_front(summoned_)) {
        first->place_ = Place::free;
        virtual_thread_fields::is_to_be_unblocked.atomic(*first->thread_).store(true);
        return *first->thread_;
      }
    }
    const BlockedScope blocked(thread);
    unblocker_permit.await(no_deadline);
  }
}

}  // namespace fermata::vm
