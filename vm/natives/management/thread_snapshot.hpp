// What threads were doing at one instant, for ThreadMXBean and for thread dumps.
#pragma once

#include <vector>

#include "runtime/invoke/stack_trace.hpp"
#include "runtime/lifecycle/threads.hpp"

namespace fermata::vm::management {

struct LockedMonitor {
  Handle object;
  // The index in the stack of the frame that entered it; -1 for JNI or a frame that is left out.
  int32_t depth;
};

struct WaitTotals {
  int64_t count, nanoseconds;
};

// The handles are local references of the thread that took it.
struct ThreadSnapshot {
  Handle thread;
  ThreadStatus status;
  bool is_in_native, is_suspended;
  bool is_in_wait, is_notified;  // Both last until it has its monitor back.
  pid_t os_id;                   // 0, and no clock either, unless it has attached itself and stood still.
  clockid_t cpu_clock;
  WaitTotals blocked, waited;
  Handle lock, lock_owner;  // What it is blocked, waiting or parked on, and the Thread that has it.
  std::vector<TraceEntry> stack;
  std::vector<LockedMonitor> monitors;  // Youngest frame first.
  std::vector<Handle> synchronizers;
};

struct SnapshotRequest {
  size_t max_depth = SIZE_MAX;
  bool monitors = false;
  bool synchronizers = false;                 // These cost a search of the heap, before a stop.
  const std::vector<int64_t>* ids = nullptr;  // Sorted. Null for every thread.
};

// Without frames, monitors and synchronizers, the threads are read while they run. Otherwise it takes a
// handshake for one thread, or one stop for any number, logged as `operation`. The result is in the order of
// the ids.
std::vector<ThreadSnapshot> take_snapshots(JavaThread& thread, const char* operation,
                                           const SnapshotRequest& request);

// Null if that thread is not among them.
const ThreadSnapshot* find_snapshot(const std::vector<ThreadSnapshot>& snapshots, int64_t id);

// Each cycle of threads that wait for a lock which the next one holds.
using Deadlock = std::vector<const ThreadSnapshot*>;
std::vector<Deadlock> find_deadlocks(JavaThread& thread, const std::vector<ThreadSnapshot>& snapshots,
                                     bool monitors_only);
// The members of all such cycles, as local references. It stops nobody.
std::vector<Handle> find_deadlocked_threads(JavaThread& thread, bool monitors_only);

}  // namespace fermata::vm::management
