#include "collector/lazy_thread.hpp"

#include "platform/internal_thread.hpp"
#include "threads/states.hpp"

namespace fermata::vm {

bool LazyThread::wake(JavaThread& waker) {
  const BlockedScope blocked(waker);
  if (is_started_.exchange(true)) {
    news_.grant();
  } else if (!start_internal_thread(body_)) {
    is_started_ = false;
    return false;
  }
  return true;
}

}  // namespace fermata::vm
