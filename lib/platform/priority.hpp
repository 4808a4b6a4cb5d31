// A thread's standing with the kernel's time-sharing scheduler.
#pragma once

#include <sched.h>

#include <optional>

namespace fermata::internal {

struct Priority {
  // Nothing if the thread is gone. A real-time thread has a nice value of zero. Keeps errno.
  static std::optional<Priority> of(pid_t thread);
  // False if the kernel refuses: a raise needs CAP_SYS_NICE, or room under RLIMIT_NICE. Keeps errno.
  bool give_to(pid_t thread) const;

  bool is_time_shared() const {
    return policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE;
  }
  // As a nice value, for which less is better. SCHED_IDLE is below them all.
  int niceness() const { return policy == SCHED_IDLE ? 20 : nice; }
  bool operator==(const Priority&) const = default;

  int policy;
  int nice;
  bool resets_on_fork;
};

}  // namespace fermata::internal
