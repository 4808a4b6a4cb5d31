// Lets one thread ask for a young collection, while the others that need one wait for it.
//
// If each asked for itself, each would get a stop of its own in which to find the work done. Among thousands
// of threads, more would join that queue than leave it.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

class SoleRequest {
 public:
  // True if the caller is to ask, and then call the other two. False once `is_served`.
  bool take_or_await(JavaThread& thread, FunctionRef<bool()> is_served);
  void give_back();  // During the stop.
  void wake_waiters(JavaThread& thread);

 private:
  // Both are sequentially consistent. A waiter counts itself and then looks at the word, and the requester
  // clears the word and then looks at the count.
  std::atomic<uint32_t> is_taken_{0}, waiters_{0};
};

}  // namespace fermata::vm
