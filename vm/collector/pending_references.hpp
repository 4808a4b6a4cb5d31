// Hands the references that collections have cleared to the JDK's Reference Handler thread.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

class PendingReferences {
 public:
  // The first of a chain through Reference.discovered, or null.
  Ref take_all();
  bool has_any();
  void await_any(JavaThread& thread);

  // In the blocked state, after a stop that left some.
  void announce();

 private:
  Mutex<LockRank::pending_references> lock_;  // Taken only in the running state, so a stop finds it free.
  std::atomic<uint32_t> announcements_{0};    // The futex of the Reference Handler.
};

}  // namespace fermata::vm
