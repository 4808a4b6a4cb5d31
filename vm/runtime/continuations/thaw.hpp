// Puts a continuation's frozen frames back on the stack.
#pragma once

#include "threads/continuation_entry.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

class VirtualWaiter;

// Thawing takes no further frame once it has so many words, and no larger frame is frozen. So what is thawed
// fits into the reserve of either stack, and needs no check for room.
constexpr size_t most_thawed_words = 2048;

// Runs the innermost continuation, whose entry is the top frame and has its frozen frames, from where it has
// yielded. Returns at its end, with any exception pending. Takes over the `waiter`, if there is one, which
// has entered its monitor.
void thaw_and_run(JavaThread& thread, VirtualWaiter* waiter);

}  // namespace fermata::vm
