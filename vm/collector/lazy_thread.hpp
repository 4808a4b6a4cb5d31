// A background thread that starts when it is first needed, and sleeps until there is news for it.
#pragma once

#include <functional>

#include "threads/java_thread.hpp"

namespace fermata::vm {

// The thread need never end, so this must last as long as the process.
class LazyThread {
 public:
  explicit LazyThread(std::function<void()> body) : body_(std::move(body)) {}

  // Starts it if need be. False if the system has no thread to give; a later call asks again.
  bool wake(JavaThread& waker);
  bool is_started() const { return is_started_; }

  // These two are for the body. It calls the second if it returns.
  void await_news(int64_t deadline) { news_.await(deadline); }
  void note_end() { is_started_ = false; }

 private:
  const std::function<void()> body_;
  Permit news_;
  std::atomic<bool> is_started_{false};  // Sequentially consistent. Pairs with itself.
};

}  // namespace fermata::vm
