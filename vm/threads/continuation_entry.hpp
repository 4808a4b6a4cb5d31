// Where a continuation is mounted on a thread's stack. See runtime/continuations/README.md.
#pragma once

#include "references/known_field.hpp"
#include "threads/execution_stack.hpp"

namespace fermata::vm {

namespace continuation_fields {
constexpr const char* holder = "jdk/internal/vm/Continuation";
inline constinit KnownField<Ref> scope{holder, "scope"};
inline constinit KnownField<Ref> parent{holder, "parent"};
// The youngest chunk. Null until the first yield, and while the continuation is mounted.
inline constinit KnownField<Ref> chunk{holder, "tail"};
}  // namespace continuation_fields

// The frames of a chunk from some record on, and those of its parents. See frames/frozen_stack.hpp.
struct FrozenFrames {
  // Both are indices into the chunk's words.
  struct Position {
    uint32_t record, next_reference;
  };

  Object* chunk;  // Null if there are none.
  Position position;
};

// Lies in the C++ frame of Continuation.enterSpecial. All younger frames are the continuation's.
struct ContinuationEntry {
  ContinuationEntry* outer;
  Frame* frame;  // That of enterSpecial.
  // The stack's counts when the continuation was mounted.
  size_t held_monitors;
  uint32_t calls_from_cpp, outer_pins;
  bool is_virtual_thread;

  // Its oldest frames, which are thawed only when they are returned to. The chunk is a root.
  FrozenFrames frozen{};
  uint32_t frozen_locks = 0;  // How often those have entered monitors.

  // A virtual thread that owns its monitors has a lock id of its own. Otherwise the first is 0.
  uint32_t carrier_lock_id = 0;
  bool is_lock_id_frozen = false;  // The unmounted thread owns monitors, and so takes the id along.

  void* yield_target[5];  // For __builtin_setjmp.

  Ref continuation() const { return frame->locals->as<Ref>(); }
};

// Null unless a virtual thread is mounted.
inline const ContinuationEntry* virtual_thread_entry(const ExecutionStack& stack) {
  const ContinuationEntry* entry = stack.continuation;
  while (entry != nullptr && !entry->is_virtual_thread) entry = entry->outer;
  return entry;
}

// The innermost one whose continuation has this ContinuationScope, or null.
inline const ContinuationEntry* entry_of_scope(const ExecutionStack& stack, Ref scope) {
  const ContinuationEntry* entry = stack.continuation;
  while (entry != nullptr && continuation_fields::scope.get(entry->continuation()) != scope)
    entry = entry->outer;
  return entry;
}

}  // namespace fermata::vm
