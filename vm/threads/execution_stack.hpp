// A stack of Java frames, with all that belongs to those frames and not to whoever runs them.
//
// Only the thread that runs a stack changes it. Others read it while that thread stands still.
#pragma once

#include <atomic>
#include <vector>

#include "threads/frame.hpp"

namespace fermata::vm {

struct ContinuationEntry;

struct HeldMonitor {
  Object* object;
  Frame* frame;  // Null if JNI or the VM took it.
  bool operator==(const HeldMonitor&) const = default;
};

// What the marker has yet to see of a thread. See frames/watermarks.hpp.
struct UnmarkedStack {
  bool is_whole = false;  // The thread has not run since marking began.
  bool is_being_scanned = false;
  Frame* guard = nullptr;  // Otherwise: the frames older than this one, if any.
};

// A young collection need not scan again a stack that has stood still since it referred only to old objects.
enum class StackState : uint8_t { changing, still, still_and_old };

// Beyond ExecutionStack::limit, for @ReservedStackAccess. See frames/reserved_stack.hpp.
constexpr size_t reserved_java_bytes = 64 * kib;

struct ExecutionStack {
  Frame* top_frame = nullptr;
  Slot* limit = nullptr;  // Frames that end beyond it overflow. A reserve follows.
  uint32_t lock_id = 0;   // Names the owner in lock words; never 0. A mounted virtual thread may change it.
  // The thread is traced: see interpreter/tracing.hpp. Set while it stands still, together with deoptimizing
  // its compiled frames.
  bool must_interpret = false;
  // Relaxed, since stops order the frames themselves. The thread's stores pair with the collector's exchange.
  std::atomic<StackState> state{StackState::changing};

  Slot* base = nullptr;
  size_t bytes = 0;
  std::vector<HeldMonitor> held_monitors;  // Oldest first; one entry for each time entered.
  UnmarkedStack unmarked;
  // How many calls of call_with_slots are in progress. No continuation can take their C++ frames along.
  uint32_t calls_from_cpp = 0;
  uint32_t pins = 0;  // By Continuation.pin, since the innermost continuation was mounted.
  ContinuationEntry* continuation = nullptr;  // The innermost.
  // The Frame, or the compiled frame's return slot, that has the reserved zone. Null as a rule.
  const void* reserved_zone_user = nullptr;

  // Where C++ puts the arguments of a call.
  Slot* top() const {
    return top_frame != nullptr ? top_frame->locals + top_frame->method->frame_slots : base;
  }
};

}  // namespace fermata::vm
