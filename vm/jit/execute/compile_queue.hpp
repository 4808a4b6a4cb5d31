// The compiler's thread and what it has yet to compile, hottest first. Guarded by the registry's lock.
#pragma once

#include "jit/execute/compilation.hpp"

namespace fermata::vm::jit {

class CompileQueue {
 public:
  CompileQueue(Registry& registry, const Stubs& stubs) : registry_(registry), stubs_(stubs) {}

  // With the lock held. Asking again makes a request more urgent.
  void request(const Task& task, uint32_t urgency);
  void for_each_task(FunctionRef<void(const Task&, bool has_begun)> visit) const {
    if (current_) visit(current_->task, true);
    for (const Request& waiting : requests_) visit(waiting.task, false);
  }

  // Without the lock. Each is a safepoint.
  void await_all(JavaThread& thread);
  // Nothing is compiled between these two, which nest.
  void pause(JavaThread& thread);
  void resume();

 private:
  struct Request {
    Task task;
    Object** mirror;  // A global reference, which keeps the method loaded.
    uint64_t urgency;
  };

  void start_thread();
  [[noreturn]] void serve(JavaThread& thread);
  void note_outcome(const Task& task, Outcome outcome);
  void announce_change();
  void await(JavaThread& thread, RegistryLock& held, FunctionRef<bool()> is_ready);

  Registry& registry_;
  const Stubs& stubs_;
  std::vector<Request> requests_;
  std::optional<Request> current_;
  uint32_t pauses_ = 0, waiters_ = 0;
  bool has_thread_ = false, is_shut_ = false, has_warned_ = false;
  std::atomic<uint32_t> changes_{0};  // The futex of all who wait. The lock orders its accesses.
};

}  // namespace fermata::vm::jit
