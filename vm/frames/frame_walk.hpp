// The frames of an execution stack as they lie in memory, youngest first. Every walk is built on this one.
//
// A frame is interpreted, native or compiled, and a compiled one may stand for several inlined methods;
// StackWalk unfolds those. A walk needs only the frames, and no thread. It can be copied, and can resume
// below any frame that is not compiled, so it may go a few frames at a time.
#pragma once

#include "frames/compiled_code.hpp"

namespace fermata::vm {

// The stack is the caller's own, or stands still. A walk stays valid across safepoints.
class FrameWalk {
 public:
  explicit FrameWalk(const ExecutionStack& stack) : FrameWalk(stack.top_frame, nullptr) {}
  // `callee` is the link above `youngest`, if there is one.
  FrameWalk(Frame* youngest, const Frame* callee) : callee_(callee) { enter(youngest); }

  explicit operator bool() const { return link_ != nullptr; }
  void next() {
    if (compiled_) {
      callee_code_ = &compiled_.code();
      if ((compiled_ = compiled_.caller())) return;
    }
    callee_ = link_;
    enter(link_->caller);
  }

  // Null for a compiled frame.
  Frame* uncompiled() const { return compiled_ ? nullptr : link_; }
  // Otherwise this one.
  const CompiledFrame& compiled() const { return compiled_; }

  // The next younger link of the chain, whose locals may overlap this frame's operands. Null at the top.
  const Frame* callee() const { return callee_; }
  // Whether the walk has just left a frame of the same code, as in a recursion.
  bool repeats_code() const { return compiled_ && callee_code_ == &compiled_.code(); }

 private:
  // A segment is empty while its method is being entered or has returned.
  void enter(Frame* link) {
    for (link_ = link; link_ != nullptr && (link_->flags & Frame::is_compiled) != 0; link_ = link_->caller) {
      if ((compiled_ = CompiledFrame(segment_of(link_)))) return;
      callee_ = link_;
    }
  }

  Frame* link_ = nullptr;  // The frame itself, or its segment.
  const Frame* callee_;
  CompiledFrame compiled_;
  const CompiledMethod* callee_code_ = nullptr;
};

template <typename Visit>
void for_each_compiled_frame(const ExecutionStack& stack, Visit visit) {
  for (FrameWalk frame(stack); frame; frame.next()) {
    if (frame.compiled()) visit(frame.compiled());
  }
}

}  // namespace fermata::vm
