// Calls between compiled code and all other code.
#pragma once

#include "frames/compiled_code.hpp"

namespace fermata::vm::jit {

// Makes the thread's top frame a new, empty segment at `locals`, and moves the slots there above it.
void push_segment(JavaThread& thread, Frame* caller, Slot* locals, size_t slots, Replacement* replacement);

// Calls a method that has no code of its own, or what the receiver selects for it, with the arguments that
// lie above the segment. Leaves an exception pending.
Slot call_from_compiled_code(JavaThread& thread, Method* method, bool selects) noexcept;

// The returning frame is gone. Gives the result back.
Slot stop_at_return(JavaThread& thread, Slot result, bool is_reference) noexcept;

// What a frame pointer points to.
struct FrameLink {
  const void *frame_pointer, *return_address;
};
// Under -XX:+PreserveFramePointer: the youngest compiled frame below the top segment, or else the chain's
// end.
FrameLink find_older_frame(const JavaThread& thread) noexcept;

}  // namespace fermata::vm::jit
