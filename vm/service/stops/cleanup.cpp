#include "service/stops/cleanup.hpp"

#include <unistd.h>

#include <algorithm>

#include "interpreter/inline_caches.hpp"
#include "runtime/allocation/intern_table.hpp"
#include "runtime/monitors/monitor_table.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm::service {
namespace {

struct Task {
  std::string_view name;
  bool (*is_pending)();
  void (*run)(size_t budget);
  size_t budget;  // Some tens of microseconds' worth.
};

constexpr size_t monitors_per_stop = 2048;

constexpr std::array<Task, CleanupTimes().size()> tasks{{
    {"deflating idle monitors", [] { return unexamined_monitors() != 0; }, deflate_some_monitors,
     monitors_per_stop},
    {"updating inline caches", may_have_stale_inline_caches, clear_some_inline_caches, 4096},
    {"resizing string table", is_intern_table_sparse, shrink_intern_table, 2048},
}};

}  // namespace

CleanupTimes run_cleanup_tasks() {
  CleanupTimes times{};
  for (size_t index = 0; index < tasks.size(); ++index) {
    const Task& task = tasks[index];
    if (!task.is_pending()) continue;
    const int64_t started_at = monotonic_nanoseconds();
    task.run(task.budget);
    times[index] = {task.name, monotonic_nanoseconds() - started_at};
  }
  return times;
}

void stop_for_cleanup(JavaThread& thread, bool is_interval_over) {
  constexpr size_t stops_per_interval = 32;
  constexpr useconds_t pause_between_stops = 200;
  size_t stops = unexamined_monitors() / monitors_per_stop + (is_interval_over ? stops_per_interval : 0);
  for (; stops > 0 && std::ranges::any_of(tasks, [](const Task& task) { return task.is_pending(); });
       --stops) {
    stop_the_world(thread, "Cleanup", [] {});
    const BlockedScope blocked(thread);
    usleep(pause_between_stops);
  }
}

}  // namespace fermata::vm::service
