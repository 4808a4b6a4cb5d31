// Scans threads' stacks for the concurrent marker after the pause that began the marking.
//
// Invariant: a thread changes no frame that the marker has not seen. Before it resumes it scans its handles
// and its youngest frames, always down to an interpreted frame, which gets the flag guards_caller. Before
// that frame ends it scans some more. So native and compiled frames return without any check.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// During the stops that begin and end a marking.
void arm_watermark(JavaThread& thread);
void disarm_watermark(JavaThread& thread);

// Before the top frame ends, if it has the flag guards_caller. Clears the flag.
void pass_watermark(JavaThread& thread);
void pass_watermark_without_polling(JavaThread& thread);

// The library's on_watermark.
uintptr_t on_watermark(fermata_thread* mutator, uintptr_t frame, void* unused);
// In a handshake: scans all that is left. False if the thread was stopped while scanning a part itself.
bool try_to_show_whole_stack(JavaThread& thread);

}  // namespace fermata::vm
