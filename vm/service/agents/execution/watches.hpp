// Breakpoints and watched fields. See interpreter/watched_instructions.hpp.
#pragma once

#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {

// Fills in the hooks of threads/events.hpp.
void add_watch_hooks();

// Posts the events for the top frame's instruction, whose operands end at `top`.
void report_watches(JavaThread& thread, const Slot* top);

void clear_watches_of(JavaThread& thread, const Environment& environment);
// During the stop that redefines the class.
void clear_breakpoints_in(const Class& klass);

}  // namespace fermata::vm::jvmti
