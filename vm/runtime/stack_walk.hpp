// The Java frames of a thread, youngest first, whatever runs them.
#pragma once

#include "runtime/compiled_code.hpp"

namespace fermata::vm {

// The thread is the caller, or stands still. The caller's own walk stays valid across its safepoints.
class StackWalk {
 public:
  explicit StackWalk(const JavaThread& thread) : StackWalk(thread, thread.top_frame) {}
  StackWalk(const JavaThread& thread, Frame* youngest) : thread_(&thread) { enter(youngest); }

  explicit operator bool() const { return frame_ != nullptr; }
  void next();

  Method* method() const { return compiled_ ? scope_->method : frame_->method; }
  uint32_t bci() const { return compiled_ ? scope_->bci : frame_->bci(); }

  // Null for a frame of compiled code.
  Frame* interpreted_frame() const { return compiled_ ? nullptr : frame_; }
  // Otherwise this one, which may stand for several methods.
  const CompiledFrame& compiled_frame() const { return compiled_; }

  // Zero in a compiled frame if the local is not read again.
  Slot local(size_t index) const {
    return compiled_ ? compiled_.value_at(values_[index]) : frame_->locals[index];
  }

  // The objects that this frame has locked, the latest first, once for each time.
  void for_each_monitor(FunctionRef<void(Object*)> visit) const;

 private:
  void enter(Frame* frame);
  bool enter(CompiledFrame frame);

  const JavaThread* thread_;
  Frame* frame_ = nullptr;
  CompiledFrame compiled_;
  const Scope* scope_ = nullptr;
  const Location* values_ = nullptr;
};

}  // namespace fermata::vm
