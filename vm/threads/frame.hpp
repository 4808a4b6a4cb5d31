// A thread's chain of frames.
//
// The Java stack grows upwards, so of two frames the one at the higher address is the younger:
//
//   ... caller's operands | locals, arguments first | Frame | operands ...
//
// A callee's arguments are its caller's topmost operands, unless C++ made the call: then they lie above the
// whole of the top frame.
#pragma once

#include "objects/class.hpp"

namespace fermata::vm {

struct Frame {
  // Returning from a frame with any flag takes the slow path.
  enum Flag : uint32_t {
    returns_to_cpp = 1,  // Interpreted, and called by C++ or by compiled code.
    holds_monitors = 2,
    operands_are_dead = 4,     // An exception is looking for its handler.
    guards_caller = 8,         // The marker has not seen the caller. See frames/watermarks.hpp.
    is_compiled = 16,          // Stands for a run of compiled frames. See frames/compiled_code.hpp.
    uses_reserved_stack = 32,  // See frames/reserved_stack.hpp.
    has_returned = 64,         // What it throws now is for its caller, whatever handlers it has.
    reports_exit = 128,        // An agent wants to hear when it ends.
    leaves_early = 256,        // A debugger has asked it to end. See EarlyExit.
  };

  Frame* caller;
  Method* method;
  Instruction* pc;  // The instruction in progress; null in a native frame.
  Slot* locals;     // In a native frame, the arguments.
  uint32_t flags;
  uint32_t seals_callers = 0;  // 1 if it does. See frames/changed_frames.hpp.

  bool is_native() const { return pc == nullptr; }
  // Only such a frame is given guards_caller, and it ends only through pop_frame.
  bool is_interpreted() const { return pc != nullptr; }
  uint32_t bci() const { return is_native() ? 0 : pc->bci; }
  Slot* operands() { return reinterpret_cast<Slot*>(this + 1); }
};

static_assert(sizeof(Frame) == frame_header_slots * sizeof(Slot));

}  // namespace fermata::vm
