// Housekeeping that needs the world stopped. Every stop does a bounded share of whatever is pending.
#pragma once

#include <array>
#include <string_view>

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

struct TaskTime {
  std::string_view name;  // Empty if the task had nothing to do.
  int64_t nanoseconds;
};
using CleanupTimes = std::array<TaskTime, 3>;

// During a stop.
CleanupTimes run_cleanup_tasks();

// -XX:GuaranteedSafepointInterval: makes stops for work that no other stop has come to do. Unless
// `is_interval_over`, only for work that takes memory while it waits.
void stop_for_cleanup(JavaThread& thread, bool is_interval_over);

}  // namespace fermata::vm::service
