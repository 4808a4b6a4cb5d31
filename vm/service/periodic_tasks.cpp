#include "service/periodic_tasks.hpp"

#include <algorithm>
#include <thread>

#include "options/options.hpp"
#include "platform/counters.hpp"
#include "platform/internal_thread.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "service/facts/vm_counters.hpp"
#include "service/stops/cleanup.hpp"

namespace fermata::vm::service {
namespace {

void run_periodic_tasks() {
  name_current_thread("VM Periodic Task");
  const auto interval = static_cast<int64_t>(options.guaranteed_safepoint_milliseconds);
  constexpr int64_t usual_tick = 50;
  const int64_t tick = interval != 0 ? std::min(interval, usual_tick) : usual_tick;
  const auto sleep = [&] { std::this_thread::sleep_for(std::chrono::milliseconds(tick)); };
  sleep();  // A short program need not pay for any of this.
  counters::remove_stale_files();
  JavaThread* thread = attach_current_thread(0);
  for (int64_t elapsed = tick; thread != nullptr; elapsed += tick) {
    if (interval != 0) {
      stop_for_cleanup(*thread, elapsed >= interval);
      elapsed %= interval;
    }
    sample_counters(*thread);
    const BlockedScope blocked(*thread);
    sleep();
  }
}

}  // namespace

void start_periodic_thread(JavaThread& thread) {
  if (!options.use_perf_data && options.guaranteed_safepoint_milliseconds == 0) return;
  const BlockedScope blocked(thread);
  if (!start_internal_thread(run_periodic_tasks))
    throw StartupError{"Could not start the VM's periodic thread"};
}

}  // namespace fermata::vm::service
