// The thread that takes the page faults of a growing heap before the program would. Clearing one huge page
// can take milliseconds, which is longer than any young collection. It starts when it is first needed.
#pragma once

#include "collector/lazy_thread.hpp"

namespace fermata::vm {

// The thread never ends, so this must last as long as the process.
class PageToucher {
 public:
  void wake_if_needed(JavaThread& thread);

 private:
  [[noreturn]] void run();

  LazyThread thread_{[this] { run(); }};
};

}  // namespace fermata::vm
