#include "safepoints/handshake_log.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "logging/log.hpp"
#include "threads/states.hpp"

namespace fermata::vm {

HandshakeLog::HandshakeLog(const char* name, FunctionRef<void(JavaThread&)> operation)
    : name_(name),
      operation_(operation),
      requested_at_(is_logged(LogTopic::handshake) || is_logged(LogTopic::handshake_task)
                        ? monotonic_nanoseconds()
                        : 0) {}

void HandshakeLog::run(JavaThread& target) {
  if (requested_at_ == 0) return operation_(target);
  const int64_t started_at = monotonic_nanoseconds();
  operation_(target);
  const std::lock_guard lock(lock_);
  tasks_.push_back({&target, JavaThread::current, monotonic_nanoseconds() - started_at});
}

void HandshakeLog::write(JavaThread& requester) const {
  if (requested_at_ == 0) return;
  log_handshake(requester, name_, requested_at_, tasks_.size(),
                std::ranges::count(tasks_, &requester, &Task::runner));
  if (!is_logged(LogTopic::handshake_task)) return;
  const BlockedScope blocked(requester);
  for (const Task& task : tasks_) {
    write_log(LogTopic::handshake_task,
              fmt::format("Operation: {} for thread {:#018x}, is_vm_thread: false, completed in {} ns", name_,
                          reinterpret_cast<uintptr_t>(task.target), task.nanoseconds));
  }
}

void log_handshake(JavaThread& requester, const char* name, int64_t requested_at, size_t targets,
                   size_t run_by_requester) {
  if (!is_logged(LogTopic::handshake)) return;
  const int64_t total = monotonic_nanoseconds() - requested_at;
  const BlockedScope blocked(requester);
  write_log(LogTopic::handshake, fmt::format("Handshake \"{}\", Targeted threads: {}, Executed by requesting "
                                             "thread: {}, Total completion time: {} ns",
                                             name, targets, run_by_requester, total));
}

}  // namespace fermata::vm
