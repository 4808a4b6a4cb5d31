// Takes a continuation's frames off the stack. frames/frozen_stack.hpp says what they become.
#pragma once

#include "threads/continuation_entry.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

class VirtualWaiter;

// Why a continuation cannot yield, by the numbers of Continuation.doYield.
enum class Pinned : int32_t { no = 0, critical_section = 2, native_frame = 3, monitor = 4 };

// Why the thread unmounts, which says what its top frame is.
struct Yield {
  // Null for Continuation.doYield. Otherwise the frame is that of Object.wait, or is entering the monitor.
  VirtualWaiter* waiter = nullptr;
  // How many of the frames' entries into monitors the thread will not own while it is unmounted.
  uint32_t unowned_entries = 0;
};

// The innermost continuation, as far as that can be told without a look at its frames.
bool is_plainly_pinned(const JavaThread& thread);
// All reasons, for this continuation and those that run within it.
Pinned why_pinned(JavaThread& thread, const ContinuationEntry& entry);

// Copies the innermost continuation's frames into the heap, unless it is pinned. Throws OutOfMemoryError.
// After a success, one of the next two must follow before any safepoint.
[[nodiscard]] Pinned freeze(JavaThread& thread, Yield yield);
// Goes on in the continuation's entry. No destructor runs on the way.
[[noreturn]] void leave_frozen_frames(JavaThread& thread);
// Drops the copy.
void cancel_freeze(JavaThread& thread);

}  // namespace fermata::vm
