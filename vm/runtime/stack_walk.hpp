// The Java frames of a thread, youngest first, whatever runs them.
#pragma once

#include "runtime/java_thread.hpp"

namespace fermata::vm {

// The thread is the caller, or stands still. The caller's own walk stays valid across its safepoints.
class StackWalk {
 public:
  explicit StackWalk(const JavaThread& thread) : thread_(&thread), frame_(thread.top_frame) {}

  explicit operator bool() const { return frame_ != nullptr; }
  void next() { frame_ = frame_->caller; }

  Method* method() const { return frame_->method; }
  uint32_t bci() const { return frame_->bci(); }

  // Null for a frame of compiled code.
  Frame* interpreted_frame() const { return frame_; }

  // The objects that this frame has locked, the latest first, once for each time.
  void for_each_monitor(FunctionRef<void(Object*)> visit) const;

 private:
  const JavaThread* thread_;
  Frame* frame_;
};

}  // namespace fermata::vm
