// The thread that takes the page faults of a growing heap before the program would. Clearing one huge page
// can take milliseconds, which is longer than any young collection. It starts when it is first needed.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// The thread never ends, so this must last as long as the process.
class PageToucher {
 public:
  void wake_if_needed(JavaThread& thread);

 private:
  [[noreturn]] void run();

  Permit news_;
  std::atomic<bool> is_started_{false};  // Pairs with itself, between the threads that would start it.
};

}  // namespace fermata::vm
