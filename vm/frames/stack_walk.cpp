#include "frames/stack_walk.hpp"

#include <ranges>

namespace fermata::vm {

StackWalk::StackWalk(const ExecutionStack& stack, Frame* youngest)
    : stack_(&stack), frame_(youngest, nullptr), next_entry_(stack.continuation) {
  while (next_entry_ != nullptr && next_entry_->frame > youngest) next_entry_ = next_entry_->outer;
  enter_frame();
}

StackWalk StackWalk::of_current_thread(const JavaThread& thread) {
  StackWalk walk(thread.stack);
  if (const ContinuationEntry* entry = virtual_thread_entry(thread.stack)) walk.end_with(*entry);
  return walk;
}

StackWalk StackWalk::of_platform_thread(const JavaThread& thread) {
  const ContinuationEntry* entry = virtual_thread_entry(thread.stack);
  return {thread.stack, entry != nullptr ? entry->frame->caller : thread.stack.top_frame};
}

void StackWalk::enter_frame() {
  if (next_entry_ != nullptr && frame_.uncompiled() == next_entry_->frame) [[unlikely]] {
    frozen_ = FrozenWalk(Handle(&next_entry_->frozen.chunk), next_entry_->frozen.position);
    next_entry_ = next_entry_->outer;
  }
  const auto enter_innermost_scope = [this](const CompiledMethod& code, const Site& site) {
    scopes_ = code.scopes.data();
    scope_ = scopes_ + site.scope;
    values_ = code.first_value_of(site);
  };
  scope_ = nullptr;
  if (const CompiledFrame& frame = compiled_frame()) {
    enter_innermost_scope(frame.code(), frame.site());
  } else if (frozen_ && frozen_.code() != nullptr) {
    enter_innermost_scope(*frozen_.code(), frozen_.site());
  }
}

void StackWalk::next() {
  if (scope_ != nullptr && scope_->caller >= 0) {
    values_ += scope_->value_count();
    scope_ = scopes_ + scope_->caller;
  } else {
    frozen_ ? frozen_.next() : frame_.next();
    enter_frame();
  }
}

const CompiledMethod* StackWalk::code() const {
  return scope_ == nullptr ? nullptr : frozen_ ? frozen_.code() : &compiled_frame().code();
}

uint32_t StackWalk::inlining_depth() const {
  uint32_t depth = 0;
  for (const Scope* each = scopes_ + site().scope; each != scope_; each = scopes_ + each->caller) ++depth;
  return depth;
}

Slot StackWalk::value_at(Location location) const {
  return frozen_ ? frozen_.value_at(location) : compiled_frame().value_at(location);
}

Slot StackWalk::local(size_t index) const {
  if (scope_ != nullptr) return value_at(values_[index]);
  return frozen_ ? frozen_.local(index) : interpreted_frame()->locals[index];
}

void StackWalk::for_each_monitor(FunctionRef<void(Object*)> visit) const {
  if (scope_ != nullptr) {
    for (const Location lock : std::views::reverse(locks())) {
      if (lock.kind != Location::removed) visit(value_at(lock).as<Object*>());
    }
  } else if (frozen_) {
    frozen_.for_each_monitor(visit);
  } else if ((interpreted_frame()->flags & Frame::holds_monitors) != 0) {
    for (const HeldMonitor& held : std::views::reverse(stack_->held_monitors)) {
      if (held.frame == interpreted_frame()) visit(held.object);
    }
  }
}

}  // namespace fermata::vm
