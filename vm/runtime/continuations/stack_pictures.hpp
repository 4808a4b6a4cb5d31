// A look at one thread's stack, whether the thread is a platform thread, mounted or frozen.
#pragma once

#include <optional>

#include "runtime/invoke/stack_trace.hpp"
#include "threads/thread_fields.hpp"

namespace fermata::vm {

// Its handles are local references of the thread that took it, and others keep its classes loaded.
struct StackPicture {
  struct Monitor {
    Handle object;
    size_t depth;  // The index of the frame that has entered it.
  };

  std::vector<TraceEntry> entries;  // Youngest first, and with the hidden frames.
  std::vector<Monitor> monitors;    // Youngest first, and with `awaited` if a frame has entered that before.
  Handle awaited;                   // The monitor that the thread is entering or waiting on, if any.
  Handle carrier;                   // Of a mounted virtual thread.
  ThreadStatus status = ThreadStatus::runnable;

  // A monitor of a hidden frame then counts as that of the next one below.
  void drop_hidden_frames();
};

bool is_virtual_thread(Ref object);
// The one whose frames are on this stack, or null. The carrier is the caller, or stands still.
Ref mounted_virtual_thread(const JavaThread& carrier);

// Empty if the continuation is mounted, or has not started. It may be mounted meanwhile. Polls.
std::optional<StackPicture> picture_frozen_stack(JavaThread& thread, Handle continuation);

// Of a java.lang.Thread of either kind, by a handshake with its carrier. Empty unless its frames are on a
// stack.
std::optional<StackPicture> picture_mounted_stack(JavaThread& thread, Handle target);

// Wherever its frames are. Empty if the thread has ended, or is a platform thread that has not started.
std::optional<StackPicture> picture_stack(JavaThread& thread, Handle target);

}  // namespace fermata::vm
