#include "runtime/stack_walk.hpp"

#include <ranges>

namespace fermata::vm {

void StackWalk::for_each_monitor(FunctionRef<void(Object*)> visit) const {
  if ((frame_->flags & Frame::holds_monitors) == 0) return;
  for (const HeldMonitor& held : std::views::reverse(thread_->held_monitors)) {
    if (held.frame == frame_) visit(held.object);
  }
}

}  // namespace fermata::vm
