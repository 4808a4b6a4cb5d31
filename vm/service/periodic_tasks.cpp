#include "service/periodic_tasks.hpp"

#include <malloc.h>

#include <algorithm>
#include <thread>

#include "options/options.hpp"
#include "platform/counters.hpp"
#include "platform/internal_thread.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "runtime/loading/class_loading.hpp"
#include "service/facts/vm_counters.hpp"
#include "service/stops/cleanup.hpp"

namespace fermata::vm::service {
namespace {

// Returning memory is the one task that cannot be turned off, and alone it needs few wake-ups.
int64_t milliseconds_per_tick(int64_t cleanup_interval) {
  constexpr int64_t usual = 50, idle = 1000;
  if (cleanup_interval != 0) return std::min(cleanup_interval, usual);
  return options.use_perf_data ? usual : idle;
}

// Unloaded classes leave holes in the arena of each thread that loaded some, and malloc would keep them all.
// Trimming locks each arena in turn, so it is done only when there is much to gain.
void return_memory_of_unloaded_classes() {
  constexpr int64_t least_class_file_bytes = 4 * mib, least_nanoseconds_between = 2'000'000'000;
  static int64_t trimmed_bytes = 0, last_look = 0, bytes_at_last_look = 0;
  const int64_t now = monotonic_nanoseconds();
  if (now - last_look < least_nanoseconds_between) return;
  last_look = now;
  // What was counted at the last look has been swept by now. A statistic, with no partner.
  const int64_t swept_bytes = std::exchange(bytes_at_last_look, class_counts.unloaded_bytes.load());
  if (swept_bytes - trimmed_bytes < least_class_file_bytes) return;
  trimmed_bytes = swept_bytes;
  malloc_trim(0);
}

void run_periodic_tasks() {
  name_current_thread("VM Periodic Task");
  const auto interval = static_cast<int64_t>(options.guaranteed_safepoint_milliseconds);
  const int64_t tick = milliseconds_per_tick(interval);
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
    return_memory_of_unloaded_classes();
    sleep();
  }
}

}  // namespace

void start_periodic_thread(JavaThread& thread) {
  const BlockedScope blocked(thread);
  if (!start_internal_thread(run_periodic_tasks))
    throw StartupError{"Could not start the VM's periodic thread"};
}

}  // namespace fermata::vm::service
