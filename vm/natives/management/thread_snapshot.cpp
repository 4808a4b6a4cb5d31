// Reads the stacks and locks of stopped threads, and finds deadlocks in what it read.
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
      // A thread that is attaching has no id until its constructor ends.
      const int64_t id = thread_fields::id.get(target.object);
      if (id != 0 && (request_.ids == nullptr || std::ranges::binary_search(*request_.ids, id))) {
        targets.push_back(&target);
      }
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
    const ThreadStatus status = thread_fields::status.get(target.object);
    Object* lock = awaited_lock(target, status);
    return {
        .thread = keep(target.object),
        .status = status,
        .is_in_native = target.carrier.is_in_native,
        .is_suspended = target.waits.is_suspended,  // Pairs with suspend_thread and resume_thread.
        .is_in_wait = target.waits.awaited_monitor != nullptr,
        .is_notified = status == ThreadStatus::blocked && target.waits.contended_monitor == nullptr,
        .os_id = target.carrier.os_id,
        .cpu_clock = target.carrier.cpu_clock,
        // These pair with the stores of begin_status and end_status.
        .blocked = {target.waits.blocked.count, target.waits.blocked.total_nanoseconds()},
        .waited = {target.waits.waited.count, target.waits.waited.total_nanoseconds()},
        .lock = keep(lock),
        .lock_owner = lock != nullptr ? keep(owner_of(lock, status)) : Handle(),
        .stack = capture_stack(keeper_, target, request_.max_depth),
        .monitors = request_.monitors ? locked_monitors(target) : std::vector<LockedMonitor>(),
        .synchronizers = std::move(synchronizers_by_owner_[target.object]),
    };
  }

 private:
  Handle keep(Object* object) { return Handle(keeper_.handles.locals.add(object)); }

  static Object* awaited_lock(const JavaThread& target, ThreadStatus status) {
    if (is_parked(status)) return park_blocker.get(target.object);
    if (status == ThreadStatus::runnable) return nullptr;
    return target.waits.contended_monitor != nullptr ? target.waits.contended_monitor
                                                     : target.waits.awaited_monitor;
  }

  Object* owner_of(Object* lock, ThreadStatus status) {
    if (!is_parked(status)) {
      const uint32_t owner = monitor_owner_id(lock);
      return threads_by_lock_id_.empty() ? thread_with_lock_id(owner).get() : threads_by_lock_id_[owner];
    }
    return lock->klass()->is_subtype_of(synchronizer_) ? synchronizer_owner.get(lock) : Ref();
  }

  std::vector<LockedMonitor> locked_monitors(const JavaThread& target) {
    std::vector<LockedMonitor> monitors;
    const auto add = [&](Object* object, int32_t depth) {
      // One that the thread waits on is listed, but not its own for now.
      if (monitor_owner_id(object) == target.stack.lock_id) monitors.push_back({keep(object), depth});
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

}  // namespace

std::vector<ThreadSnapshot> take_snapshots(JavaThread& thread, const char* operation,
                                           const SnapshotRequest& request) {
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

// A deadlock lasts, so one that has begun before this call shows however the threads are read.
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
    // A thread may have got its monitor and not yet changed its status.
    return is_entering && holder == &waiter ? nullptr : holder;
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

}  // namespace fermata::vm::management
