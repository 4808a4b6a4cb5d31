// The VM's locks, and the one order in which they may be taken. A debug build checks it.
//
// A thread takes a lock only if all that it holds come earlier in LockRank, so no two can wait for each
// other. And it holds none where it could be stopped: a running thread that waited for that lock would never
// reach its safepoint. The few locks that must be held across one are the library's fermata_mutex instead,
// for which waiting is a safepoint.
#pragma once

#include <mutex>

#include "support/basics.hpp"

namespace fermata::vm {

// clang-format off
#define FERMATA_LOCK_RANKS(X) \
  /* Services, which call into all the rest. */ \
  X(attach_listener) \
  X(counter_sampling) \
  X(stop_table) \
  X(redefinition_turns) \
  X(agent_settings) \
  X(object_tags) \
  X(raw_monitor) \
  X(spare_raw_monitors) \
  X(class_finishers) \
  X(recording_file) \
  X(event_classes) \
  /* Threads, compiled code and the collector. */ \
  X(thread_handles) \
  X(compiled_code) \
  X(collection_history) \
  X(pool_peaks) \
  X(pending_references) \
  /* Tables that a collection visits. */ \
  X(thread_list) \
  X(spare_threads) \
  X(interned_strings) \
  X(monitor_table) \
  X(metadata) \
  X(global_references) \
  /* Memory for objects and classes. */ \
  X(work_pool) \
  X(discovered_references) \
  X(snapshot_stripe) \
  X(mark_pool) \
  X(defragmenter) \
  X(pinned_allocation) \
  X(spaces) \
  X(class_space) \
  /* Leaves, whose holders at most log or take more memory. */ \
  X(recorded_events) \
  X(recorded_constants) \
  X(recorder_settings) \
  X(virtual_waiters) \
  X(method_ids) \
  X(boot_class_path) \
  X(dispatch_table) \
  X(code_listing) \
  X(handshake_log) \
  X(budget_reports) \
  X(flags) \
  X(counters) \
  X(log) \
  X(reservation_growth) \
  X(set_aside_addresses)
// clang-format on

enum class LockRank : uint8_t {
#define X(name) name,
  FERMATA_LOCK_RANKS(X)
#undef X
};

// For debug builds. Each ends the process if the calling thread breaks a rule.
void note_locking(LockRank rank);
void note_locked(LockRank rank);
void note_unlocking(LockRank rank);
void check_locks_at_safepoint();

template <LockRank rank>
class Mutex {
 public:
  void lock() {
    if constexpr (debug_build) note_locking(rank);
    mutex_.lock();
  }
  // It cannot wait, so it needs no order.
  bool try_lock() {
    const bool is_taken = mutex_.try_lock();
    if (debug_build && is_taken) note_locked(rank);
    return is_taken;
  }
  void unlock() {
    if constexpr (debug_build) note_unlocking(rank);
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
};

}  // namespace fermata::vm
