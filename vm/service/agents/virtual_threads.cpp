#include "service/agents/virtual_threads.hpp"

#include <condition_variable>
#include <unordered_set>

#include "platform/release.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/posting.hpp"
#include "service/agents/stepping.hpp"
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
// Each with the id of its virtual thread. Only for a Suspender.
auto& held_carriers = immortal<std::unordered_map<fermata_thread_id, int64_t>>();

int64_t id_of(Ref thread) { return thread_fields::id.get(thread); }

bool is_suspended(int64_t id) {
  const std::lock_guard lock(settings_lock);
  return suspended.contains(id);
}

// Its last look is in the running state. So a later suspension finds the thread no sooner than at its next
// poll.
void wait_while_suspended(JavaThread& thread) {
  if (thread.current_object == thread.object) return;
  for (const int64_t id = id_of(thread.current_object); is_suspended(id);) {
    const BlockedScope blocked(thread);
    std::unique_lock lock(settings_lock);
    resumption.wait(lock, [&] { return !suspended.contains(id); });
  }
}

// A carrier that is between two turns will look at the set before the next. One that has begun a turn, and
// shows no virtual thread for the moment, is tried again.
void hold_if_it_runs_suspended_thread(JavaThread& thread, Suspender& suspender, fermata_thread_id carrier) {
  if (carrier == thread.carrier.mutator_id || held_carriers.contains(carrier)) return;
  for (; suspender.hold(carrier); yield_thread(thread)) {
    std::optional<int64_t> mounted;
    bool is_in_turn = false;
    handshake(thread, "SuspendThread", carrier, [&](const JavaThread& held) {
      if (const Ref object = mounted_virtual_thread(held)) mounted = id_of(object);
      // Pairs with suspend_thread. Such a carrier would never get on.
      is_in_turn = virtual_thread_entry(held.stack) != nullptr && !held.waits.is_suspended;
    });
    if (mounted && is_suspended(*mounted)) {
      held_carriers.emplace(carrier, *mounted);
      return;
    }
    suspender.release(carrier);
    if (mounted || !is_in_turn) return;
  }
}

void release_resumed_threads(Suspender& suspender) {
  std::erase_if(held_carriers, [&](const auto& entry) {
    if (is_suspended(entry.second)) return false;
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

// A thread without frames could show no stack while it waits. So before its first turn, it waits in
// `announce`.
void prepare_turn(JavaThread& thread) {
  const Ref continuation = virtual_thread_fields::continuation.get(thread.current_object);
  if (continuation_fields::chunk.get(continuation) != nullptr) wait_while_suspended(thread);
  adopt_stepping(thread, thread.current_object);
}

void announce(JavaThread& thread) {
  wait_while_suspended(thread);
  post<&Callbacks::virtual_thread_start>(thread, virtual_thread_start_event, Handle(&thread.current_object));
}

void announce_end(JavaThread& thread) {
  post<&Callbacks::virtual_thread_end>(thread, virtual_thread_end_event, Handle(&thread.current_object));
  if (forget_thread(thread.current_object)) update_stepping(thread);
  const std::lock_guard lock(settings_lock);
  suspended.forget(id_of(thread.current_object));
}

}  // namespace

void add_virtual_thread_hooks() {
  events.virtual_thread_started = announce;
  events.virtual_thread_ending = announce_end;
  events.virtual_thread_mounting = prepare_turn;
  events.virtual_thread_unmounted = [](JavaThread& thread) { adopt_stepping(thread, thread.object); };
}

void watch_virtual_threads() {
  if (phase == JVMTI_PHASE_ONLOAD) reports_virtual_threads = true;  // No other thread exists.
  if (!reports_virtual_threads) enter_vm([](JavaThread& thread) { watch_virtual_threads(thread); });
}

// Compiled code has left out the calls that announce a start and an end.
void watch_virtual_threads(JavaThread& thread) {
  if (reports_virtual_threads) return;
  change_without_compiled_code(thread, "WatchVirtualThreads", [] { reports_virtual_threads = true; });
}

bool is_virtual_thread_alive(Ref target) {
  const VirtualThreadState state =
      virtual_thread_fields::state.atomic(target);  // Pairs with the JDK's stores.
  return state >= VirtualThreadState::started && state != VirtualThreadState::terminated;
}

bool is_virtual_thread_suspended(Ref target) {
  return is_virtual_thread_alive(target) && is_suspended(id_of(target));
}

bool suspend_virtual_thread(JavaThread& thread, Handle target) {
  watch_virtual_threads(thread);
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

void add_virtual_thread_functions(jvmtiInterface_1_& table) {
  if (!jdk_release().has_virtual_threads) return;
  table.reserved118 = reinterpret_cast<void*>(entry<suspend_all, Phases::live>);
  table.reserved119 = reinterpret_cast<void*>(entry<resume_all, Phases::live>);
}

}  // namespace fermata::vm::jvmti
