// The frames of a stack as Java sees them, youngest first: one for each method, inlined or not. Those that a
// mounted continuation has left frozen come in their place.
#pragma once

#include "frames/frame_walk.hpp"
#include "frames/frozen_walk.hpp"

namespace fermata::vm {

// Under the rules of FrameWalk.
class StackWalk {
 public:
  explicit StackWalk(const ExecutionStack& stack) : StackWalk(stack, stack.top_frame) {}
  StackWalk(const ExecutionStack& stack, Frame* youngest);
  // Under the rules of FrozenWalk.
  StackWalk(Handle chunk, FrozenFrames::Position position)
      : frame_(nullptr, nullptr), frozen_(chunk, position) {
    enter_frame();
  }

  // The frames of Thread.currentThread. Those of a virtual thread end with Continuation.enter.
  static StackWalk of_current_thread(const JavaThread& thread);
  // The frames of the platform thread, without those of a virtual thread that it carries.
  static StackWalk of_platform_thread(const JavaThread& thread);
  // Makes the walk end with this continuation's frames.
  void end_with(const ContinuationEntry& entry) { end_ = entry.frame; }

  explicit operator bool() const {
    return frozen_ || (frame_ && (end_ == nullptr || frame_.uncompiled() != end_));
  }
  void next();

  Method* method() const {
    if (frozen_) [[unlikely]]
      return scope_ != nullptr ? frozen_.method_of(*scope_) : frozen_.method();
    return scope_ != nullptr ? scope_->method : frame_.uncompiled()->method;
  }
  uint32_t bci() const {
    return scope_ != nullptr ? scope_->bci : frozen_ ? frozen_.bci() : frame_.uncompiled()->bci();
  }

  bool is_compiled() const { return scope_ != nullptr; }
  bool is_inlined() const { return scope_ != nullptr && scope_->caller >= 0; }

  // The next two are only for a frame that is not.
  bool is_frozen() const { return static_cast<bool>(frozen_); }
  // Null for a frame of compiled code.
  Frame* interpreted_frame() const { return frame_.uncompiled(); }
  // Otherwise this one, which may stand for several methods.
  const CompiledFrame& compiled_frame() const { return frame_.compiled(); }

  // Zero in a compiled frame if the local is not read again, or holds a removed object.
  Slot local(size_t index) const;

  // The objects that this frame has locked, the latest first, once for each time.
  void for_each_monitor(FunctionRef<void(Object*)> visit) const;

  // Null unless the frame is compiled, frozen or not. The rest is only for such a frame.
  const CompiledMethod* code() const;
  const Site& site() const { return frozen_ ? frozen_.site() : compiled_frame().site(); }
  uint32_t inlining_depth() const;  // From 0 for the innermost of the site's scopes.
  std::span<const Location> locals() const { return {values_, scope_->method->max_locals}; }
  std::span<const Location> locks() const {
    return std::span(values_, scope_->value_count()).last(scope_->lock_count);
  }
  Slot value_at(Location location) const;

 private:
  void enter_frame();

  const ExecutionStack* stack_ = nullptr;
  FrameWalk frame_;  // It waits at a continuation's entry while `frozen_` has frames.
  FrozenWalk frozen_;
  const ContinuationEntry* next_entry_ = nullptr;
  const Frame* end_ = nullptr;
  // Null unless the frame is compiled.
  const Scope *scope_ = nullptr, *scopes_ = nullptr;
  const Location* values_ = nullptr;
};

}  // namespace fermata::vm
