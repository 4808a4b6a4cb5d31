// An unmounted virtual thread's place at a monitor that it wants to enter, or waits on.
//
// Such a thread cannot sleep on the monitor's futex, so it gets the futex's behaviour from a queue: it sets
// the bit has_sleepers and joins the queue in one step, and a release that finds the bit summons the first of
// the queue. The JDK's unblocker thread then hands that one to its scheduler, and it tries again.
//
//   waiting -> queued            notify
//   waiting -> free              the thread is mounted for a timeout or an interrupt
//   free -> queued -> summoned   it fails to enter, and then the monitor is released
//   summoned -> free             the unblocker takes it
//
// The JDK may mount the thread at any time without cause. One that is queued or summoned then merely unmounts
// again, since its wake-up is still to come. So only the head ever leaves a queue.
#pragma once

#include "runtime/monitors/inflated_monitor.hpp"

namespace fermata::vm {

// Keeps the thread alive, and the monitor inflated. Only take_summoned reaches a safepoint.
class VirtualWaiter : public InflatedMonitor::WaitSetMember {
 public:
  VirtualWaiter(InflatedMonitor& monitor, Ref virtual_thread);
  ~VirtualWaiter();
  VirtualWaiter(const VirtualWaiter&) = delete;
  VirtualWaiter& operator=(const VirtualWaiter&) = delete;

  // These two are for the thread itself, while its frames are frozen. It must unmount after the first, which
  // releases the monitor, and after the second unless that has entered it. 0 milliseconds waits for good.
  void begin_waiting(int64_t milliseconds);
  bool enter_or_queue(uint32_t lock_id);

  Object** object_slot() const { return &monitor_.object; }  // A root.
  bool was_notified() const { return was_notified_; }

  // For the thread itself, once it has the monitor, and before its frames are thawed.
  void record_wait(JavaThread& thread) const;

  // For the owner, who has taken this out of the wait set. False if it has stopped waiting.
  bool notify();
  // After a release that has found has_sleepers. Also for the blocked state.
  static void summon_first(InflatedMonitor& monitor);
  // For the unblocker. Waits until a thread has been summoned, and returns its VirtualThread.
  static Ref take_summoned(JavaThread& thread);

 private:
  enum class Place : uint8_t { free, waiting, queued, summoned };
  // The last of a circular list, or null.
  using Queue = std::atomic<VirtualWaiter*>;

  void push_front(Queue& queue);
  void push_back(Queue& queue);
  static VirtualWaiter* pop_front(Queue& queue);
  bool try_acquire_or_ask_for_summons(uint32_t lock_id);

  static inline constinit Queue summoned_{nullptr};

  InflatedMonitor& monitor_;
  Object** const thread_;    // A global reference.
  uint32_t recursions_ = 0;  // Those that Object.wait has given up.
  // For Flight Recorder. The first is 0 unless that was recording, and the second is -1 unless it is a wait.
  int64_t since_ = 0, timeout_ = -1;
  uint32_t other_thread_ = 0;  // The lock id of the owner that it found, or of its notifier.
  // One lock guards the rest, and all queues.
  Place place_ = Place::free;
  bool was_notified_ = false, has_had_turn_ = false;
  VirtualWaiter* next_in_queue_ = nullptr;
};

}  // namespace fermata::vm
