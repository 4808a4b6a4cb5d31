// JVMTI's raw monitors. Agents use them in the native state, so no stop waits for one.
#include <condition_variable>
#include <list>
#include <thread>

#include "service/agents/core/environment.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm::jvmti {
namespace {

using RawMonitorGuard = std::unique_lock<Mutex<LockRank::raw_monitor>>;

// The caller, if it can be suspended and interrupted.
JavaThread* java_caller() {
  JavaThread* thread = JavaThread::current;
  return thread != nullptr && thread->carrier.is_in_native && phase != JVMTI_PHASE_DEAD ? thread : nullptr;
}

// Lives on the waiting thread's stack.
struct Waiter {
  Permit& permit;
  bool is_notified = false;
};

struct RawMonitor {
  static constexpr uint64_t live_tag = 0x6e6f4d776152;  // "RawMon"

  // Tells a monitor from a destroyed one, or from other memory. Its accesses pair with each other.
  std::atomic<uint64_t> tag{0};
  Mutex<LockRank::raw_monitor> lock;  // Guards the rest, and is held only for moments.
  std::condition_variable_any released;
  std::thread::id owner;
  size_t depth = 0;
  std::list<Waiter*> waiters;

  bool is_mine() const { return owner == std::this_thread::get_id(); }

  void acquire(RawMonitorGuard& guard, size_t levels) {
    JavaThread* thread = java_caller();
    while (!is_mine()) {
      released.wait(guard, [&] { return depth == 0; });
      // Pairs with the stores of whoever suspends the thread.
      if (thread == nullptr || !(thread->waits.is_suspended || thread->waits.is_held_as_carrier)) break;
      // A suspended thread leaves the monitor and the wake-up to the next, and is held on its way into the
      // running state.
      released.notify_one();
      guard.unlock();
      static_cast<void>(jni::VmScope(*thread));
      guard.lock();
    }
    owner = std::this_thread::get_id();
    depth += levels;
  }

  void release(size_t levels) {
    depth -= levels;
    if (depth != 0) return;
    owner = {};
    released.notify_one();
  }
};

// Records are recycled and never freed, so the use of a destroyed monitor is an error and no fault.
Mutex<LockRank::spare_raw_monitors> spare_lock;
std::vector<RawMonitor*>& spare = immortal<std::vector<RawMonitor*>>();

RawMonitor& monitor_of(jrawMonitorID id) {
  auto* monitor = reinterpret_cast<RawMonitor*>(id);
  require(monitor != nullptr && monitor->tag == RawMonitor::live_tag, JVMTI_ERROR_INVALID_MONITOR);
  return *monitor;
}

RawMonitorGuard lock_as_owner(RawMonitor& monitor) {
  std::unique_lock guard(monitor.lock);
  require(monitor.is_mine(), JVMTI_ERROR_NOT_MONITOR_OWNER);
  return guard;
}

void create(Environment&, const char* name, jrawMonitorID* id) {
  require(name != nullptr && id != nullptr, JVMTI_ERROR_NULL_POINTER);
  const std::lock_guard guard(spare_lock);
  if (spare.empty()) spare.push_back(new RawMonitor);
  spare.back()->tag = RawMonitor::live_tag;
  *id = reinterpret_cast<jrawMonitorID>(spare.back());
  spare.pop_back();
}

void destroy(Environment&, jrawMonitorID id) {
  RawMonitor& monitor = monitor_of(id);
  const std::scoped_lock guard(monitor.lock, spare_lock);
  require(monitor.depth == 0 || monitor.is_mine(), JVMTI_ERROR_NOT_MONITOR_OWNER);
  require(monitor.tag.exchange(0) != 0, JVMTI_ERROR_INVALID_MONITOR);
  monitor.release(monitor.depth);
  spare.push_back(&monitor);
}

void enter(Environment&, jrawMonitorID id) {
  RawMonitor& monitor = monitor_of(id);
  std::unique_lock guard(monitor.lock);
  monitor.acquire(guard, 1);
}

void exit(Environment&, jrawMonitorID id) {
  RawMonitor& monitor = monitor_of(id);
  const std::unique_lock guard = lock_as_owner(monitor);
  monitor.release(1);
}

// Runs `test` on a thread's interrupt flag, which is in the heap.
template <auto test>
bool test_interrupt() {
  JavaThread* thread = java_caller();
  if (thread == nullptr) return false;
  const jni::VmScope scope(*thread);
  return test(*thread);
}

void wait(Environment&, jrawMonitorID id, jlong milliseconds) {
  RawMonitor& monitor = monitor_of(id);
  const int64_t deadline = milliseconds > 0 ? deadline_after(milliseconds, 1'000'000) : no_deadline;
  JavaThread* thread = java_caller();
  Permit own_permit;
  Waiter self{thread != nullptr ? thread->waits.wait_permit : own_permit};
  std::unique_lock guard = lock_as_owner(monitor);
  const size_t depth = monitor.depth;
  monitor.waiters.push_back(&self);
  monitor.release(depth);
  bool is_over = false;
  while (!self.is_notified && !is_over) {
    guard.unlock();
    is_over = test_interrupt<is_interrupted>() || monotonic_nanoseconds() >= deadline;
    if (!is_over) self.permit.await(deadline);
    guard.lock();
  }
  if (!self.is_notified) monitor.waiters.remove(&self);
  guard.unlock();
  // A notified thread keeps its interrupt for later, so that the notification is not lost.
  const bool ends_by_interrupt = !self.is_notified && test_interrupt<take_interrupt>();
  guard.lock();
  monitor.acquire(guard, depth);
  require(!ends_by_interrupt, JVMTI_ERROR_INTERRUPT);
}

template <bool all>
void notify(Environment&, jrawMonitorID id) {
  RawMonitor& monitor = monitor_of(id);
  const std::unique_lock guard = lock_as_owner(monitor);
  while (!monitor.waiters.empty()) {
    monitor.waiters.front()->is_notified = true;
    monitor.waiters.front()->permit.grant();
    monitor.waiters.pop_front();
    if (!all) return;
  }
}

}  // namespace

void add_raw_monitor_functions(jvmtiInterface_1_& table) {
  table.CreateRawMonitor = entry<create, Phases::on_load_or_live>;
  table.DestroyRawMonitor = entry<destroy, Phases::on_load_or_live>;
  table.RawMonitorEnter = entry<enter>;
  table.RawMonitorExit = entry<exit>;
  table.RawMonitorWait = entry<wait>;
  table.RawMonitorNotify = entry<notify<false>>;
  table.RawMonitorNotifyAll = entry<notify<true>>;
}

}  // namespace fermata::vm::jvmti
