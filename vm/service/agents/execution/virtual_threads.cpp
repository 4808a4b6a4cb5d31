#include "service/agents/execution/virtual_threads.hpp"

#include <condition_variable>
#include <unordered_set>

#include "platform/release.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/core/posting.hpp"
#include "service/agents/execution/modes.hpp"
#include "threads/continuation_entry.hpp"
#include "threads/events.hpp"
#include "threads/virtual_thread_fields.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm::jvmti {
namespace {

// By Thread.getId. After SuspendAllVirtualThreads it includes those that have yet to start.
class SuspendedSet {
 public:
  bool contains(int64_t id) const { return has_all_ != exceptions_.contains(id); }
  // False if that changes nothing.
  bool set(int64_t id, bool is_suspended) {
    return is_suspended != has_all_ ? exceptions_.insert(id).second : exceptions_.erase(id) != 0;
  }
  void set_all_but(const std::vector<int64_t>& unchanged, bool is_suspended) {
    SuspendedSet next;
    next.has_all_ = is_suspended;
    for (const int64_t id : unchanged) next.set(id, contains(id));
    *this = std::move(next);
  }
  void forget(int64_t id) { exceptions_.erase(id); }

 private:
  bool has_all_ = false;
  std::unordered_set<int64_t> exceptions_;
};

// Under settings_lock. A change also needs a Suspender, except when a thread ends.
auto& suspended = immortal<SuspendedSet>();
auto& resumption = immortal<std::condition_variable_any>();
// The ids of the platform threads that were suspended while they carried a virtual thread. Under
// settings_lock.
auto& suspended_carriers = immortal<std::unordered_set<int64_t>>();

struct HeldCarrier {
  JavaThread* record;
  int64_t virtual_thread_id;
};
// Only for a Suspender.
auto& held_carriers = immortal<std::unordered_map<fermata_thread_id, HeldCarrier>>();

int64_t id_of(Ref thread) { return thread_fields::id.get(thread); }

bool is_id_suspended(int64_t id) {
  const std::lock_guard lock(settings_lock);
  return suspended.contains(id);
}

// Its last look is in the running state. So a later suspension finds the thread no sooner than at its next
// poll. `is_held` is asked under settings_lock.
void wait_while(JavaThread& thread, FunctionRef<bool()> is_held) {
  const auto look = [&] {
    const std::lock_guard lock(settings_lock);
    return is_held();
  };
  while (look()) {
    const BlockedScope blocked(thread);
    std::unique_lock lock(settings_lock);
    resumption.wait(lock, [&] { return !is_held(); });
  }
}

void wait_while_suspended(JavaThread& thread) {
  if (thread.current_object == thread.object) return;
  const int64_t id = id_of(thread.current_object);
  wait_while(thread, [&] { return suspended.contains(id); });
}

// A carrier that is between two turns will look at the set before the next. One that has begun a turn, and
// shows no virtual thread for the moment, is tried again.
void hold_if_it_runs_suspended_thread(JavaThread& thread, Suspender& suspender, fermata_thread_id carrier) {
  if (carrier == thread.carrier.mutator_id || held_carriers.contains(carrier)) return;
  for (; suspender.hold(carrier); yield_thread(thread)) {
    std::optional<int64_t> mounted;
    bool is_in_turn = false;
    JavaThread* record = nullptr;
    handshake(thread, "SuspendThread", carrier, [&](JavaThread& held) {
      record = &held;
      if (const Ref object = mounted_virtual_thread(held)) mounted = id_of(object);
      // Pairs with suspend_thread. Such a carrier would never get on.
      is_in_turn = virtual_thread_entry(held.stack) != nullptr && !held.waits.is_suspended;
    });
    if (mounted && is_id_suspended(*mounted)) {
      record->waits.is_held_as_carrier = true;  // This and the store below pair with a raw monitor's load.
      held_carriers.emplace(carrier, HeldCarrier{record, *mounted});
      return;
    }
    suspender.release(carrier);
    if (mounted || !is_in_turn) return;
  }
}

void release_resumed_threads(Suspender& suspender) {
  std::erase_if(held_carriers, [&](const auto& entry) {
    if (is_id_suspended(entry.second.virtual_thread_id)) return false;
    entry.second.record->waits.is_held_as_carrier = false;
    suspender.release(entry.first);
    return true;
  });
  resumption.notify_all();
}

bool set_suspended(Ref target, bool is_suspended) {
  const std::lock_guard lock(settings_lock);
  return is_virtual_thread_alive(target) && suspended.set(id_of(target), is_suspended);
}

std::vector<fermata_thread_id> busy_carriers(JavaThread& thread) {
  std::vector<fermata_thread_id> carriers;
  handshake_all(thread, "SuspendThread", [&](const JavaThread& each) {
    const std::lock_guard lock(settings_lock);  // The calls may overlap.
    if (virtual_thread_entry(each.stack) != nullptr) carriers.push_back(each.carrier.mutator_id);
  });
  return carriers;
}

std::vector<int64_t> checked_exceptions(const Environment& environment, jint count, const jthread* listed) {
  const jvmtiCapabilities possessed = capabilities_of(environment);
  require_capability(possessed.can_suspend && supports_virtual_threads(possessed));
  require(count >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  require(count == 0 || listed != nullptr, JVMTI_ERROR_NULL_POINTER);
  std::vector<int64_t> ids;
  for (const jthread each : std::span(listed, count)) {
    require(is_virtual_thread(jni::object_of(each)), JVMTI_ERROR_INVALID_THREAD);
    ids.push_back(id_of(jni::object_of(each)));
  }
  return ids;
}

void set_all_but(const std::vector<int64_t>& unchanged, bool is_suspended) {
  const std::lock_guard lock(settings_lock);
  suspended.set_all_but(unchanged, is_suspended);
}

void suspend_all(JavaThread& thread, Environment& environment, jint count, const jthread* listed) {
  const std::vector<int64_t> unchanged = checked_exceptions(environment, count, listed);
  {
    Suspender suspender(thread);
    set_all_but(unchanged, true);
    for (const fermata_thread_id carrier : busy_carriers(thread))
      hold_if_it_runs_suspended_thread(thread, suspender, carrier);
  }
  wait_while_suspended(thread);
}

void resume_all(JavaThread& thread, Environment& environment, jint count, const jthread* listed) {
  const std::vector<int64_t> unchanged = checked_exceptions(environment, count, listed);
  Suspender suspender(thread);
  set_all_but(unchanged, false);
  release_resumed_threads(suspender);
}

bool suspend_virtual_thread(JavaThread& thread, Handle target) {
  turn_on(thread, reports_virtual_threads);
  {
    Suspender suspender(thread);
    if (!set_suspended(target, true)) return false;
    // A mount that has missed the change had set this field before it took the lock.
    const Root carrier(thread, virtual_thread_fields::carrier.get(target));
    if (const JavaThread* record = carrier.is_null() ? nullptr : attached_record_of(thread, carrier))
      hold_if_it_runs_suspended_thread(thread, suspender, record->carrier.mutator_id);
  }
  wait_while_suspended(thread);
  return true;
}

bool resume_virtual_thread(JavaThread& thread, Handle target) {
  Suspender suspender(thread);
  if (!set_suspended(target, false)) return false;
  release_resumed_threads(suspender);
  return true;
}

// False if that changes nothing.
bool defer_suspension(Ref carrier, bool is_suspended) {
  const std::lock_guard lock(settings_lock);
  resumption.notify_all();
  return is_suspended ? suspended_carriers.insert(id_of(carrier)).second
                      : suspended_carriers.erase(id_of(carrier)) != 0;
}

void end_turn(JavaThread& thread) {
  const int64_t id = id_of(thread.object);
  wait_while(thread, [&] { return suspended_carriers.contains(id); });
  adopt_tracing(thread, thread.object);
}

// A thread without frames could show no stack while it waits. So before its first turn, it waits in
// `announce`.
void prepare_turn(JavaThread& thread) {
  const Ref continuation = virtual_thread_fields::continuation.get(thread.current_object);
  if (continuation_fields::chunk.get(continuation) != nullptr) wait_while_suspended(thread);
  adopt_tracing(thread, thread.current_object);
}

void announce(JavaThread& thread) {
  wait_while_suspended(thread);
  post<&Callbacks::virtual_thread_start>(thread, virtual_thread_start_event, Handle(&thread.current_object));
}

void announce_end(JavaThread& thread) {
  post<&Callbacks::virtual_thread_end>(thread, virtual_thread_end_event, Handle(&thread.current_object));
  update_modes(thread, forget_thread(thread.current_object));
  const std::lock_guard lock(settings_lock);
  suspended.forget(id_of(thread.current_object));
}

}  // namespace

void add_virtual_thread_hooks() {
  events.virtual_thread_started = announce;
  events.virtual_thread_ending = announce_end;
  events.virtual_thread_mounting = prepare_turn;
  events.virtual_thread_unmounted = end_turn;
}

int64_t id_of_live_thread(JavaThread& thread, jthread reference) {
  const Handle target = checked_thread(thread, reference);
  // The settings of a virtual thread are dropped by the hook for its end.
  if (is_virtual_thread(target)) turn_on(thread, reports_virtual_threads);
  require_alive(target);
  return thread_fields::id.get(target);
}

bool is_suspended(Ref target) {
  if (is_virtual_thread(target)) return is_virtual_thread_alive(target) && is_id_suspended(id_of(target));
  // Pairs with suspend_thread.
  if (const JavaThread* record = record_of(target); record != nullptr && record->waits.is_suspended)
    return true;
  const std::lock_guard lock(settings_lock);
  return suspended_carriers.contains(id_of(target));
}

bool suspend(JavaThread& thread, Handle target) {
  if (is_virtual_thread(target)) return suspend_virtual_thread(thread, target);
  if (is_suspended(target)) return false;
  if (target.get() == thread.object && thread.current_object != thread.object)
    return defer_suspension(target, true);
  if (!suspend_thread(thread, target)) return false;
  bool is_in_turn = false;
  if (reports_virtual_threads && target.get() != thread.object)
    handshake(thread, "SuspendThread", target,
              [&](const JavaThread& held) { is_in_turn = virtual_thread_entry(held.stack) != nullptr; });
  if (is_in_turn) {
    defer_suspension(target, true);
    resume_thread(thread, target);
  }
  return true;
}

bool resume(JavaThread& thread, Handle target) {
  if (is_virtual_thread(target)) return resume_virtual_thread(thread, target);
  return defer_suspension(target, false) || resume_thread(thread, target);
}

void add_virtual_thread_functions(jvmtiInterface_1_& table) {
  if (!jdk_release().has_virtual_threads) return;
  table.reserved118 = reinterpret_cast<void*>(entry<suspend_all, Phases::live>);
  table.reserved119 = reinterpret_cast<void*>(entry<resume_all, Phases::live>);
}

}  // namespace fermata::vm::jvmti
