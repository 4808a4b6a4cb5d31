// -Xlog:handshake and -Xlog:handshake+task=debug.
#pragma once

#include <vector>

#include "threads/java_thread.hpp"

namespace fermata::vm {

// Runs the operation of one handshake, and times it if that is logged.
class HandshakeLog {
 public:
  HandshakeLog(const char* name, FunctionRef<void(JavaThread&)> operation);

  // On whichever threads run the operation.
  void run(JavaThread& target);
  // On the requester, afterwards.
  void write(JavaThread& requester) const;

 private:
  struct Task {
    const JavaThread *target, *runner;
    int64_t nanoseconds;
  };

  const char* name_;
  FunctionRef<void(JavaThread&)> operation_;
  int64_t requested_at_;  // 0 if nothing is logged.
  Mutex<LockRank::handshake_log> lock_;
  std::vector<Task> tasks_;
};

void log_handshake(JavaThread& requester, const char* name, int64_t requested_at, size_t targets,
                   size_t run_by_requester);

}  // namespace fermata::vm
