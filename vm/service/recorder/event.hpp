// Committing one of the VM's own events. Nothing here reaches a safepoint.
#pragma once

#include "service/recorder/records.hpp"
#include "service/recorder/settings.hpp"
#include "support/clocks.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm::recorder {

// A recording's clock counts nanoseconds from the VM's start.
inline int64_t ticks_at(int64_t monotonic_time) { return monotonic_time - vm_loaded_at; }

// In the blocked state, before any recording. False if the JDK's image does not have the ids.
bool load_vm_type_ids();
// 0 if this JDK leaves no such type to the VM.
uint64_t vm_type_id(std::string_view name);

// Declare one where it is used: constinit EventKind thread_end{"jdk.ThreadEnd"};
class EventKind {
 public:
  constexpr EventKind(std::string_view name) : name_(name) {}

  uint64_t id() const {
    // Relaxed, because every thread finds the same number.
    if (id_.load(std::memory_order_relaxed) == unknown)
      id_.store(vm_type_id(name_), std::memory_order_relaxed);
    return id_.load(std::memory_order_relaxed);
  }
  // Those of a kind that this JDK lacks are never enabled.
  EventSettings& chosen() const { return settings.events[id()]; }
  // Whether an event that has lasted so long is to be recorded.
  bool is_wanted(int64_t duration = INT64_MAX) const {
    return settings.is_recording && chosen().is_enabled && duration >= chosen().threshold;
  }

 private:
  static constexpr uint64_t unknown = UINT64_MAX;

  std::string_view name_;
  mutable std::atomic<uint64_t> id_{unknown};
};

// In monotonic nanoseconds.
struct Interval {
  int64_t start, end;

  static Interval at(int64_t time) { return {time, time}; }
  static Interval now() { return at(monotonic_nanoseconds()); }
  static Interval since(int64_t start) { return {start, monotonic_nanoseconds()}; }
  int64_t duration() const { return end - start; }
};

// Adds the thread and its stack trace, where the type has them and `values` does not. The thread is the
// caller in the running state, or stands still. If it is excluded, an event with a stack trace is left out.
void commit(uint64_t type_id, const JavaThread& thread, Interval interval, FieldValues values);
inline void commit_if_wanted(const EventKind& kind, const JavaThread& thread, Interval interval,
                             FieldValues values) {
  if (kind.is_wanted(interval.duration())) commit(kind.id(), thread, interval, values);
}

// For any state.
void commit_without_thread(uint64_t type_id, Interval interval, FieldValues values);

// Whether the JDK has excluded its Thread.currentThread.
bool is_excluded(const JavaThread& thread);

}  // namespace fermata::vm::recorder
