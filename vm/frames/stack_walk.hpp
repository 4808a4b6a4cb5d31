// The frames of a stack as Java sees them, youngest first: one for each method, inlined or not.
#pragma once

#include "frames/frame_walk.hpp"

namespace fermata::vm {

// Under the rules of FrameWalk.
class StackWalk {
 public:
  explicit StackWalk(const ExecutionStack& stack) : StackWalk(stack, stack.top_frame) {}
  StackWalk(const ExecutionStack& stack, Frame* youngest) : stack_(&stack), frame_(youngest, nullptr) {
    enter_innermost_scope();
  }

  explicit operator bool() const { return static_cast<bool>(frame_); }
  void next();

  Method* method() const { return compiled_frame() ? scope_->method : frame_.uncompiled()->method; }
  uint32_t bci() const { return compiled_frame() ? scope_->bci : frame_.uncompiled()->bci(); }

  // Null for a frame of compiled code.
  Frame* interpreted_frame() const { return frame_.uncompiled(); }
  // Otherwise this one, which may stand for several methods.
  const CompiledFrame& compiled_frame() const { return frame_.compiled(); }

  // Zero in a compiled frame if the local is not read again, or holds a removed object.
  Slot local(size_t index) const {
    return compiled_frame() ? compiled_frame().value_at(values_[index]) : frame_.uncompiled()->locals[index];
  }

  // The objects that this frame has locked, the latest first, once for each time.
  void for_each_monitor(FunctionRef<void(Object*)> visit) const;

 private:
  void enter_innermost_scope();

  const ExecutionStack* stack_;
  FrameWalk frame_;
  const Scope* scope_ = nullptr;
  const Location* values_ = nullptr;
};

}  // namespace fermata::vm
