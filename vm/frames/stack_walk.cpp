#include "frames/stack_walk.hpp"

#include <ranges>

namespace fermata::vm {

void StackWalk::enter_innermost_scope() {
  if (const CompiledFrame& frame = compiled_frame()) {
    scope_ = &frame.code().scopes[frame.site().scope];
    values_ = frame.first_value();
  }
}

void StackWalk::next() {
  if (compiled_frame() && scope_->caller >= 0) {
    values_ += scope_->value_count();
    scope_ = &compiled_frame().code().scopes[scope_->caller];
  } else {
    frame_.next();
    enter_innermost_scope();
  }
}

void StackWalk::for_each_monitor(FunctionRef<void(Object*)> visit) const {
  if (compiled_frame()) {
    const std::span values(values_, scope_->value_count());
    for (const Location lock : std::views::reverse(values.last(scope_->lock_count))) {
      if (lock.kind != Location::removed) visit(compiled_frame().value_at(lock).as<Object*>());
    }
  } else if ((interpreted_frame()->flags & Frame::holds_monitors) != 0) {
    for (const HeldMonitor& held : std::views::reverse(stack_->held_monitors)) {
      if (held.frame == interpreted_frame()) visit(held.object);
    }
  }
}

}  // namespace fermata::vm
