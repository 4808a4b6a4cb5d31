// What the flight recorder wants to hear of while a recording runs. service/recorder implements this.
//
// Each call is made in the running state or during a stop, with none of the VM's locks held but the thread
// list's, and reaches no safepoint. Times are those of monotonic_nanoseconds.
#pragma once

#include "heap/statistics.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

class RecorderEvents {
 public:
  // Who has started a thread and from where, in the recorder's own numbers.
  struct Parentage {
    uint64_t thread = 0, stack_trace = 0;
  };
  struct Collection {
    int64_t number;
    enum Kind : uint8_t { young, concurrent, full } kind;
    const char* cause;
    int64_t start, paused, longest_pause;
    SpaceUsage before, after;  // Of the whole heap.
  };

  virtual Parentage starting_thread(JavaThread& parent) = 0;
  virtual void thread_started(JavaThread& thread, Parentage parentage) = 0;
  virtual void thread_ending(JavaThread& thread) = 0;

  // Each comes when the wait is over. Other threads are named by their ExecutionStack::lock_id, or 0.
  virtual void slept(JavaThread& thread, int64_t start, int64_t milliseconds) = 0;
  virtual void parked(JavaThread& thread, int64_t start, bool is_absolute, int64_t time) = 0;
  virtual void entered_monitor(JavaThread& thread, int64_t start, Ref object, uint32_t previous_owner) = 0;
  virtual void waited_on_monitor(JavaThread& thread, int64_t start, Ref object, int64_t timeout,
                                 uint32_t notifier) = 0;
  virtual void waited_for_memory(JavaThread& thread, int64_t start, size_t size, bool is_stall) = 0;

  // Each comes as it ends.
  virtual void collected(JavaThread& thread, const Collection& collection) = 0;
  virtual void ran_collection_phase(JavaThread& thread, int64_t number, std::string_view name, int64_t start,
                                    int64_t end, bool is_pause) = 0;
  virtual void stop_ended(JavaThread& requester, const fermata_stop_record& stop) = 0;
  // First thing in a stop that has waited long for this thread.
  virtual void arrived_late(const JavaThread& thread, const fermata_stop_record& stop, int64_t wait) = 0;

  // At the poll that follows a sample_request.
  virtual void complete_sample(JavaThread& thread) = 0;

 protected:
  ~RecorderEvents() = default;
};

inline constinit std::atomic<RecorderEvents*> listening_recorder{nullptr};

// Null unless a recording runs. The object lasts for good, so it may be called after the recording has ended.
inline RecorderEvents* active_recorder() {
  // Pairs with the stores in service/recorder/vm_events.cpp.
  return listening_recorder.load(std::memory_order_acquire);
}

}  // namespace fermata::vm
