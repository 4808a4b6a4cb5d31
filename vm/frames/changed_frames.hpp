// Lets a young collection look only at the frames that have run since the last one.
//
// Afterwards all that a frame refers to is old, and stays so until control comes back to that frame. So the
// collection *seals* every few frames as it passes them, and the next stops at the first seal that is left.
// A seal vanishes with the call that it hangs on: it is a compiled frame's redirected return address, or a
// word of an uncompiled callee's Frame. So returning, unwinding and deoptimizing need know nothing of it.
//
// Whoever changes a reference in a frame other than the top one must call break_seals.
#pragma once

#include "threads/execution_stack.hpp"

namespace fermata::vm {

struct ChangedFrames {
  size_t deep_count = 0;  // Those beyond the few that any thread may have.
  bool is_whole = true;   // False if there were too many, and the rest have been left out.
};

// During a stop that leaves no young object behind the roots, not even in frames that are left out. The
// variables of the youngest few frames go to `visit_top`, and the next call is sure to see those again. All
// others go to `visit_sealed`.
ChangedFrames visit_changed_frames(const ExecutionStack& stack, size_t most_deep, RootVisitor visit_top,
                                   RootVisitor visit_sealed);

// The stack is the caller's, or stands still.
void break_seals(ExecutionStack& stack);

}  // namespace fermata::vm
