#include "runtime/stack_walk.hpp"

#include <ranges>

namespace fermata::vm {

bool StackWalk::enter(CompiledFrame frame) {
  compiled_ = frame;
  if (!frame) return false;
  scope_ = &frame.code().scopes[frame.site().scope];
  values_ = frame.first_value();
  return true;
}

// A segment is empty while its method is being entered or has returned.
void StackWalk::enter(Frame* frame) {
  frame_ = frame;
  while (frame_ != nullptr && (frame_->flags & Frame::is_compiled) != 0 &&
         !enter(CompiledFrame(segment_of(frame_)))) {
    frame_ = frame_->caller;
  }
}

void StackWalk::next() {
  if (compiled_ && scope_->caller >= 0) {
    values_ += scope_->value_count();
    scope_ = &compiled_.code().scopes[scope_->caller];
  } else if (!compiled_ || !enter(compiled_.caller())) {
    enter(frame_->caller);
  }
}

void StackWalk::for_each_monitor(FunctionRef<void(Object*)> visit) const {
  if (compiled_) {
    const std::span values(values_, scope_->value_count());
    for (const Location lock : std::views::reverse(values.last(scope_->lock_count))) {
      visit(compiled_.value_at(lock).as<Object*>());
    }
  } else if ((frame_->flags & Frame::holds_monitors) != 0) {
    for (const HeldMonitor& held : std::views::reverse(thread_->held_monitors)) {
      if (held.frame == frame_) visit(held.object);
    }
  }
}

}  // namespace fermata::vm
