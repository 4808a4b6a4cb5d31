// Attaching and detaching.
//
// A thread joins and leaves the attached set while it is inside, so no stop can be in its operation
// then, and visitors need no lock.
#pragma once

#include "protocol/thread.hpp"
#include "sync/scope_exit.hpp"

namespace fermata::internal {

fermata_status attach(Domain& domain, const char* name, Thread*& out);
void detach(Thread& thread);
// The destructor of the domain's thread-local record.
void detach_at_exit(void* record);

// Makes the caller, attached or not, a thread that stops wait for.
class InsideScope {
 public:
  explicit InsideScope(Domain& domain);
  void end();

  fermata_status status() const { return status_; }
  Thread& thread() const { return *thread_; }

 private:
  Thread* thread_;
  fermata_status status_ = FERMATA_OK;
  bool is_guest_ = false;
  // What a thread that was outside must get back.
  uint32_t state_ = state::running;
  uint32_t state_before_blocking_ = 0;
  uint32_t blocked_depth_ = 0;
  bool replaced_context_ = false;
  Context context_;
  ScopeExit<EndOf<InsideScope>> exit_{{this}, Unarmed()};
};

}  // namespace fermata::internal
