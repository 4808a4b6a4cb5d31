// JVMTI's raw monitors. Agents use them in the native state, so no stop waits for one.
#include <condition_variable>
#include <thread>

#include "service/agents/environment.hpp"

namespace fermata::vm::jvmti {
namespace {

struct RawMonitor {
  std::mutex lock;  // Guards the rest, and is held only for moments.
  std::condition_variable released, notified;
  std::thread::id owner;
  size_t depth = 0;

  bool is_mine() const { return owner == std::this_thread::get_id(); }
  void acquire(std::unique_lock<std::mutex>& guard, size_t levels) {
    released.wait(guard, [&] { return depth == 0 || is_mine(); });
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

RawMonitor& monitor_of(jrawMonitorID id) {
  require(id != nullptr, JVMTI_ERROR_INVALID_MONITOR);
  return *reinterpret_cast<RawMonitor*>(id);
}

std::unique_lock<std::mutex> lock_as_owner(RawMonitor& monitor) {
  std::unique_lock guard(monitor.lock);
  require(monitor.is_mine(), JVMTI_ERROR_NOT_MONITOR_OWNER);
  return guard;
}

void create(Environment&, const char* name, jrawMonitorID* id) {
  checked(name);
  jrawMonitorID& result = checked(id);
  result = reinterpret_cast<jrawMonitorID>(new RawMonitor);
}

void destroy(Environment&, jrawMonitorID id) {
  RawMonitor& monitor = monitor_of(id);
  if (const std::lock_guard guard(monitor.lock); monitor.depth != 0)
    require(monitor.is_mine(), JVMTI_ERROR_NOT_MONITOR_OWNER);
  delete &monitor;
}

void enter(Environment&, jrawMonitorID id) {
  std::unique_lock guard(monitor_of(id).lock);
  monitor_of(id).acquire(guard, 1);
}

void exit(Environment&, jrawMonitorID id) {
  const std::unique_lock guard = lock_as_owner(monitor_of(id));
  monitor_of(id).release(1);
}

// Like Object.wait, it may return without a reason.
void wait(Environment&, jrawMonitorID id, jlong milliseconds) {
  constexpr jlong for_good = jlong{1} << 40;
  RawMonitor& monitor = monitor_of(id);
  std::unique_lock guard = lock_as_owner(monitor);
  const size_t depth = monitor.depth;
  monitor.release(depth);
  monitor.notified.wait_for(
      guard, std::chrono::milliseconds(milliseconds > 0 ? std::min(milliseconds, for_good) : for_good));
  monitor.acquire(guard, depth);
}

template <bool all>
void notify(Environment&, jrawMonitorID id) {
  RawMonitor& monitor = monitor_of(id);
  const std::unique_lock guard = lock_as_owner(monitor);
  all ? monitor.notified.notify_all() : monitor.notified.notify_one();
}

}  // namespace

void add_raw_monitor_functions(jvmtiInterface_1_& table) {
  table.CreateRawMonitor = entry<create>;
  table.DestroyRawMonitor = entry<destroy>;
  table.RawMonitorEnter = entry<enter>;
  table.RawMonitorExit = entry<exit>;
  table.RawMonitorWait = entry<wait>;
  table.RawMonitorNotify = entry<notify<false>>;
  table.RawMonitorNotifyAll = entry<notify<true>>;
}

}  // namespace fermata::vm::jvmti
