// Reads the stacks and locks of threads, and finds deadlocks in what it read.
#include "natives/management/thread_snapshot.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "collector/generational_collector.hpp"
#include "frames/stack_walk.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/monitors/monitors.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/thread_registry.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm::management {
namespace {

constexpr const char* synchronizer_name = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
constinit KnownClass synchronizer_class{synchronizer_name};
constinit KnownField<Ref> synchronizer_owner{synchronizer_name, "exclusiveOwnerThread"};
constinit KnownField<Ref> park_blocker{"java/lang/Thread", "parkBlocker"};

bool is_parked(ThreadStatus status) {
  return status == ThreadStatus::parked || status == ThreadStatus::timed_parked;
}

int64_t id_of(const ThreadSnapshot& snapshot) { return thread_fields::id.get(snapshot.thread); }

Handle keep(JavaThread& keeper, Object* object) {
  return Handle(keeper.handles.locals.add(keep_alive(object)));
}

bool is_wanted(const SnapshotRequest& request, int64_t id) {
  // A thread that is attaching has no id until its constructor ends.
  return id != 0 && (request.ids == nullptr || std::ranges::binary_search(*request.ids, id));
}

// What a thread shows without standing still, though the parts may then be of different moments.
// `thread_of` finds the java.lang.Thread that has an ExecutionStack::lock_id.
ThreadSnapshot read_status(JavaThread& keeper, const JavaThread& target, Ref object,
                           const Class* synchronizer, FunctionRef<Object*(uint32_t)> thread_of) {
  const ThreadStatus status = thread_fields::status.get(object);
  // These two pair with show_monitor.
  Object* const contended = __atomic_load_n(&target.waits.contended_monitor, __ATOMIC_ACQUIRE);
  Object* const awaited = __atomic_load_n(&target.waits.awaited_monitor, __ATOMIC_ACQUIRE);
  Object *lock = nullptr, *owner = nullptr;
  if (is_parked(status)) {
    lock = park_blocker.get(object);
    if (lock != nullptr && lock->klass()->is_subtype_of(synchronizer)) owner = synchronizer_owner.get(lock);
  } else if (status != ThreadStatus::runnable) {
    lock = contended != nullptr ? contended : awaited;
    if (const uint32_t id = lock != nullptr ? monitor_owner_id(lock) : 0; id != 0) owner = thread_of(id);
    // Object.wait shows its status a moment before it lets go of the monitor.
    if (status != ThreadStatus::blocked && owner == object) owner = nullptr;
  }
  return {
      .thread = keep(keeper, object),
      .status = status,
      .is_in_native =
          __atomic_load_n(&target.carrier.is_in_native, __ATOMIC_RELAXED),  // It publishes nothing.
      .is_suspended = target.waits.is_suspended,  // Pairs with suspend_thread and resume_thread.
      .is_in_wait = awaited != nullptr,
      .is_notified = status == ThreadStatus::blocked && contended == nullptr,
      // These pair with the stores of begin_status and end_status.
      .blocked = {target.waits.blocked.count, target.waits.blocked.total_nanoseconds()},
      .waited = {target.waits.waited.count, target.waits.waited.total_nanoseconds()},
      .lock = keep(keeper, lock),
      .lock_owner = keep(keeper, owner),
  };
}

// Reads threads while they run. Each snapshot is of one moment, and no two need be of the same.
class RunningObserver {
 public:
  explicit RunningObserver(JavaThread& keeper)
      : keeper_(keeper), synchronizer_(synchronizer_class.get(keeper)) {
    for_each_running_thread([&](const JavaThread& target) {
      // Either may be changing. observe and thread_of look again.
      if (Object* object = __atomic_load_n(&target.object, __ATOMIC_RELAXED))
        threads_.emplace_back(lock_id_of(target), keep(keeper, object));
    });
    const BlockedScope blocked(keeper);
    std::ranges::sort(threads_, {}, &Listed::first);
  }

  std::vector<ThreadSnapshot> observe_all(const SnapshotRequest& request) {
    std::vector<std::pair<int64_t, Handle>> targets;
    for (const auto& [lock_id, object] : threads_) {
      if (const int64_t id = thread_fields::id.get(object); is_wanted(request, id))
        targets.emplace_back(id, object);
      keeper_.poll();
    }
    std::vector<ThreadSnapshot> snapshots;
    {
      const BlockedScope blocked(keeper_);
      std::ranges::sort(targets, {}, &std::pair<int64_t, Handle>::first);
      snapshots.reserve(targets.size());
    }
    for (const auto& [id, object] : targets) {
      if (std::optional<ThreadSnapshot> snapshot = observe(object)) snapshots.push_back(std::move(*snapshot));
    }
    return snapshots;
  }

 private:
  using Listed = std::pair<uint32_t, Handle>;

  // It changes when a virtual thread mounts, and publishes nothing.
  static uint32_t lock_id_of(const JavaThread& target) {
    return __atomic_load_n(&target.stack.lock_id, __ATOMIC_RELAXED);
  }

  // These pair with the stores of begin_status and end_status. None is negative unless a wait is just ending.
  static std::array<int64_t, 4> progress_of(const ThreadWaits& waits) {
    return {waits.blocked.count, waits.blocked.since, waits.waited.count, waits.waited.since};
  }

  // Each wait is counted before its status shows. So the same status and progress, before and after the rest
  // is read, mean that all of it belongs to one wait. Empty unless the thread is alive.
  std::optional<ThreadSnapshot> observe(Handle object) {
    for (;;) {
      keeper_.poll();
      const JavaThread* const target = record_of(object);
      if (target == nullptr) return std::nullopt;
      const auto progress = progress_of(target->waits);
      if (std::ranges::min(progress) < 0) {
        yield_thread(keeper_);
        continue;
      }
      ThreadSnapshot snapshot =
          read_status(keeper_, *target, object, synchronizer_, [&](uint32_t id) { return thread_of(id); });
      std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with the stores of the status.
      if (snapshot.status == ThreadStatus::fresh || snapshot.status == ThreadStatus::terminated)
        return std::nullopt;
      if (thread_fields::status.get(object) == snapshot.status && progress_of(target->waits) == progress &&
          record_of(object) == target)
        return snapshot;
    }
  }

  Object* thread_of(uint32_t lock_id) const {
    const auto listed = std::ranges::lower_bound(threads_, lock_id, {}, &Listed::first);
    const JavaThread* const record = listed != threads_.end() ? record_of(listed->second) : nullptr;
    return record != nullptr && lock_id_of(*record) == lock_id ? listed->second.get()
                                                               : thread_with_lock_id(lock_id);
  }

  JavaThread& keeper_;
  const Class* synchronizer_;
  std::vector<Listed> threads_;
};

// Its methods run during the stop, or the handshake.
class Observer {
 public:
  Observer(JavaThread& keeper, const SnapshotRequest& request)
      : keeper_(keeper), request_(request), synchronizer_(synchronizer_class.get(keeper)) {}

  std::vector<ThreadSnapshot> observe_all() {
    std::vector<const JavaThread*> targets;
    for_each_thread([&](const JavaThread& target) {
      if (target.object == nullptr || thread_fields::record.get(target.object) != &target) return;
      threads_by_lock_id_[target.stack.lock_id] = target.object;
      if (is_wanted(request_, thread_fields::id.get(target.object))) targets.push_back(&target);
    });
    std::ranges::sort(targets, {},
                      [](const JavaThread* target) { return thread_fields::id.get(target->object); });
    std::vector<ThreadSnapshot> snapshots;
    snapshots.reserve(targets.size());
    for (const JavaThread* target : targets) snapshots.push_back(observe(*target));
    return snapshots;
  }

  void note_owners(std::span<const Handle> synchronizers) {
    for (const Handle synchronizer : synchronizers) {
      if (Object* owner = synchronizer_owner.get(synchronizer))
        synchronizers_by_owner_[owner].push_back(synchronizer);
    }
  }

  ThreadSnapshot observe(const JavaThread& target) {
    ThreadSnapshot snapshot = read_status(keeper_, target, target.object, synchronizer_, [&](uint32_t id) {
      return threads_by_lock_id_.empty() ? thread_with_lock_id(id).get() : threads_by_lock_id_[id];
    });
    snapshot.os_id = target.carrier.os_id;
    snapshot.cpu_clock = target.carrier.cpu_clock;
    snapshot.stack = capture_stack(keeper_, target, request_.max_depth);
    if (request_.monitors) snapshot.monitors = locked_monitors(target);
    snapshot.synchronizers = std::move(synchronizers_by_owner_[target.object]);
    return snapshot;
  }

 private:
  std::vector<LockedMonitor> locked_monitors(const JavaThread& target) {
    std::vector<LockedMonitor> monitors;
    const auto add = [&](Object* object, int32_t depth) {
      // One that the thread waits on is listed, but not its own for now.
      if (monitor_owner_id(object) == target.stack.lock_id)
        monitors.push_back({keep(keeper_, object), depth});
    };
    size_t depth = 0;
    for (StackWalk frame(target.stack); frame; frame.next(), ++depth) {
      const int32_t place = depth < request_.max_depth ? static_cast<int32_t>(depth) : -1;
      frame.for_each_monitor([&](Object* object) { add(object, place); });
    }
    for (const HeldMonitor& held : target.stack.held_monitors) {
      if (held.frame == nullptr) add(held.object, -1);
    }
    return monitors;
  }

  JavaThread& keeper_;
  const SnapshotRequest& request_;
  const Class* synchronizer_;
  std::unordered_map<uint32_t, Object*> threads_by_lock_id_;
  std::unordered_map<Object*, std::vector<Handle>> synchronizers_by_owner_;
};

Ref thread_with_id(JavaThread& thread, int64_t id) {
  const Root live(thread, live_thread_objects(thread));
  for (int32_t index = 0; index < live->length; ++index) {
    if (thread_fields::id.get(load_element(live, index)) == id) return load_element(live, index);
    thread.poll();
  }
  return nullptr;
}

// Sorted. No other thread can be part of a deadlock: one lasts, so it shows however the threads are read.
std::vector<int64_t> ids_of_threads_awaiting_locks(JavaThread& thread) {
  const Class* const synchronizer = synchronizer_class.get(thread);
  const Root live(thread, live_thread_objects(thread));
  std::vector<int64_t> ids;
  for (int32_t index = 0; index < live->length; ++index, thread.poll()) {
    const Ref each = load_element(live, index);
    // Pairs with the store in begin_status, which follows that of the blocker.
    const ThreadStatus status = thread_fields::status.get(each);
    const Ref blocker = is_parked(status) ? park_blocker.get(each) : Ref();
    const bool has_owner = blocker != nullptr && blocker->klass()->is_subtype_of(synchronizer) &&
                           synchronizer_owner.get(blocker) != nullptr;
    if (status == ThreadStatus::blocked || has_owner) ids.push_back(thread_fields::id.get(each));
  }
  const BlockedScope blocked(thread);
  std::ranges::sort(ids);
  return ids;
}

bool is_same_wait(const ThreadSnapshot& one, const ThreadSnapshot& other) {
  return one.status == other.status && one.blocked.count == other.blocked.count &&
         one.waited.count == other.waited.count && one.lock_owner.get() == other.lock_owner.get();
}

}  // namespace

std::vector<ThreadSnapshot> take_snapshots(JavaThread& thread, const char* operation,
                                           const SnapshotRequest& request) {
  if (request.max_depth == 0 && !request.monitors && !request.synchronizers)
    return RunningObserver(thread).observe_all(request);
  Observer observer(thread, request);
  std::vector<ThreadSnapshot> snapshots;
  if (request.synchronizers) {
    java_collector.stop_with_instances_of(thread, operation, synchronizer_class.get(thread),
                                          [&](std::span<const Handle> instances) {
                                            observer.note_owners(instances);
                                            snapshots = observer.observe_all();
                                          });
  } else if (request.ids != nullptr && request.ids->size() == 1) {
    const Root target(thread, thread_with_id(thread, request.ids->front()));
    if (!target.is_null())
      handshake(thread, operation, target,
                [&](const JavaThread& held) { snapshots.push_back(observer.observe(held)); });
  } else {
    stop_the_world(thread, operation, [&] { snapshots = observer.observe_all(); });
  }
  return snapshots;
}

const ThreadSnapshot* find_snapshot(const std::vector<ThreadSnapshot>& snapshots, int64_t id) {
  const auto found = std::ranges::lower_bound(snapshots, id, {}, id_of);
  return found != snapshots.end() && id_of(*found) == id ? &*found : nullptr;
}

std::vector<Deadlock> find_deadlocks(JavaThread& thread, const std::vector<ThreadSnapshot>& snapshots,
                                     bool monitors_only) {
  const auto holder_of_lock = [&](const ThreadSnapshot& waiter) -> const ThreadSnapshot* {
    // HotSpot 17 counts a waiter only if it has timed out or been interrupted.
    const bool is_entering = waiter.status == ThreadStatus::blocked && !waiter.is_notified;
    if (waiter.lock_owner.is_null() || !(is_entering || (is_parked(waiter.status) && !monitors_only)))
      return nullptr;
    const ThreadSnapshot* holder = find_snapshot(snapshots, thread_fields::id.get(waiter.lock_owner));
    // The holder, which may be this thread, may have got the monitor and not yet changed its status.
    return is_entering && holder != nullptr && holder->lock.get() == waiter.lock.get() &&
                   !is_parked(holder->status)
               ? nullptr
               : holder;
  };
  // A thread waits for at most one other, so a walk that meets its own trail has found a cycle.
  std::unordered_set<const ThreadSnapshot*> visited;
  std::vector<Deadlock> deadlocks;
  for (const ThreadSnapshot& start : snapshots) {
    const ThreadSnapshot* next = &start;
    Deadlock trail;
    for (; next != nullptr && visited.insert(next).second; next = holder_of_lock(*next)) {
      trail.push_back(next);
      thread.poll();
    }
    if (const auto cycle = std::ranges::find(trail, next); cycle != trail.end())
      deadlocks.emplace_back(cycle, trail.end());
  }
  return deadlocks;
}

// Threads that are read one after another may seem to wait in a cycle that never was. But a thread lets go
// of no lock within one wait. So if a second reading finds each in the wait that the first did, the cycle
// existed between the two.
std::vector<Handle> find_deadlocked_threads(JavaThread& thread, bool monitors_only) {
  const std::vector<int64_t> suspects = ids_of_threads_awaiting_locks(thread);
  if (suspects.empty()) return {};
  RunningObserver observer(thread);
  const std::vector<ThreadSnapshot> first = observer.observe_all({.ids = &suspects});
  const std::vector<Deadlock> cycles = find_deadlocks(thread, first, monitors_only);
  if (cycles.empty()) return {};
  const std::vector<ThreadSnapshot> second = observer.observe_all({.ids = &suspects});
  const auto still_waits = [&](const ThreadSnapshot* member) {
    const ThreadSnapshot* again = find_snapshot(second, id_of(*member));
    return again != nullptr && is_same_wait(*member, *again);
  };
  std::vector<Handle> deadlocked;
  for (const Deadlock& cycle : cycles) {
    if (std::ranges::all_of(cycle, still_waits))
      std::ranges::transform(cycle, std::back_inserter(deadlocked), &ThreadSnapshot::thread);
  }
  return deadlocked;
}

}  // namespace fermata::vm::management
