// Leaving compiled code: for a trap, for an exception, or because the frame is marked for deoptimization.
//
// It takes two steps, between which the stub drops the frames from the C++ stack. The interpreter's frames
// then stand in the compiled frame's place, and return to its caller.
#pragma once

#include "frames/compiled_code.hpp"
#include "options/options.hpp"

namespace fermata::vm::jit {

struct ExitTarget {
  const uint8_t** return_slot;  // Of the youngest frame that remains.
  Slot* top;                    // For interpret_rebuilt_frames. Null if there is nothing to do but return.
};

// Unwinds the top segment while an exception has no handler. Unless the next frame has code for the
// exception, it is rebuilt for the interpreter.
ExitTarget leave_compiled_code(JavaThread& thread) noexcept;

// Leaves an exception pending.
Slot interpret_rebuilt_frames(JavaThread& thread, Slot* top) noexcept;

// -XX:+DeoptimizeALot. The top frame is a segment.
void deoptimize_frames_by_chance(const JavaThread& thread);
inline void deoptimize_now_and_then(const JavaThread& thread) {
  if (options.deoptimize_a_lot) [[unlikely]]
    deoptimize_frames_by_chance(thread);
}

}  // namespace fermata::vm::jit
