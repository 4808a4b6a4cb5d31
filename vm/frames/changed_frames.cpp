#include "frames/changed_frames.hpp"

#include "frames/frame_roots.hpp"

namespace fermata::vm {

ChangedFrames visit_changed_frames(const ExecutionStack& stack, size_t most_deep, RootVisitor visit_top,
                                   RootVisitor visit_sealed) {
  // Returning through a seal costs two mispredicted jumps, which is about as much as scanning two frames.
  constexpr size_t frames_per_seal = 8, usual_depth = 32;
  assert_world_is_stopped();
  ChangedFrames changed;
  size_t depth = 0;
  for (FrameWalk walk(stack); walk && !(walk.compiled() && walk.compiled().is_sealed()); walk.next()) {
    if (++depth > usual_depth) {
      if (changed.deep_count == most_deep) return {most_deep, false};
      ++changed.deep_count;
    }
    visit_frame_variables(walk, depth < frames_per_seal ? visit_top : visit_sealed);
    Frame* const uncompiled = walk.uncompiled();
    if (uncompiled != nullptr && uncompiled->seals_callers != 0) break;
    if (depth % frames_per_seal != 0) continue;
    uncompiled != nullptr ? void(uncompiled->seals_callers = 1) : walk.compiled().seal();
  }
  return changed;
}

void break_seals(ExecutionStack& stack) {
  for (FrameWalk walk(stack); walk; walk.next())
    walk.compiled() ? walk.compiled().unseal() : void(walk.uncompiled()->seals_callers = 0);
  // Pairs with the thread's own store when it goes on, which must win.
  StackState expected = StackState::still_and_old;
  stack.state.compare_exchange_strong(expected, StackState::still, std::memory_order_relaxed);
}

}  // namespace fermata::vm
