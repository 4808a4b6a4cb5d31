// The events of a running frame: steps, entries and exits, and exceptions.
#pragma once

#include "frames/stack_walk.hpp"
#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {

// Fills in the hooks of threads/events.hpp.
void add_frame_event_hooks();

// How many frames the walk has left, which is how a frame is known to ThreadSettings::frame_pops.
size_t count_frames(StackWalk walk);

}  // namespace fermata::vm::jvmti
