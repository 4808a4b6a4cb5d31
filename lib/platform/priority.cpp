// sched_getattr and sched_setattr, which glibc does not wrap.
#include "platform/priority.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "platform/system.hpp"

namespace fermata::internal {
namespace {

// The first version of struct sched_attr, as sched_setattr(2) gives it.
struct SchedulingAttributes {
  static constexpr uint64_t reset_on_fork = 1;

  uint32_t size = sizeof(SchedulingAttributes);
  uint32_t policy = 0;
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t real_time_priority = 0;
  uint64_t deadline_parameters[3] = {};
};

}  // namespace

std::optional<Priority> Priority::of(pid_t thread) {
  const ErrnoGuard guard;
  SchedulingAttributes attributes;
  if (syscall(SYS_sched_getattr, thread, &attributes, sizeof attributes, 0) != 0) return std::nullopt;
  return Priority{static_cast<int>(attributes.policy), attributes.nice,
                  (attributes.flags & SchedulingAttributes::reset_on_fork) != 0};
}

bool Priority::give_to(pid_t thread) const {
  const ErrnoGuard guard;
  SchedulingAttributes attributes;
  attributes.flags = resets_on_fork ? SchedulingAttributes::reset_on_fork : 0;
  attributes.nice = nice;
  // The kernel takes no nice value together with SCHED_IDLE, but remembers the last.
  if (policy == SCHED_IDLE) syscall(SYS_sched_setattr, thread, &attributes, 0);
  attributes.policy = policy;
  return syscall(SYS_sched_setattr, thread, &attributes, 0) == 0;
}

}  // namespace fermata::internal
