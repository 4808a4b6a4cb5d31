// How a thread leaves the running state, and comes back.
//
// VM code runs in the library's running state, so no stop can happen between its safepoints.
#pragma once

#include "threads/java_thread.hpp"
#include "threads/safepoint_budget.hpp"

namespace fermata::vm {

// Handshakes may run within a transition, so the stack counts as still only between the two.
inline void enter_blocked(JavaThread& thread) {
  note_possible_safepoint();
  if (checks_safepoint_budget) [[unlikely]]
    pause_budget();
  fermata_enter_blocked(thread.carrier.mutator);
  note_transition(ThreadState::running, ThreadState::blocked);
  thread.stack.state.store(StackState::still, std::memory_order_relaxed);
}

inline void leave_blocked(JavaThread& thread) {
  thread.stack.state.store(StackState::changing, std::memory_order_relaxed);
  note_transition(ThreadState::blocked, ThreadState::running);
  fermata_leave_blocked(thread.carrier.mutator);
  if (checks_safepoint_budget) [[unlikely]]
    resume_budget();
}

// False, and still blocked, if a stop, a handshake or a suspension would hold the thread.
inline bool try_leave_blocked(JavaThread& thread) {
  thread.stack.state.store(StackState::changing, std::memory_order_relaxed);
  if (!fermata_try_leave_blocked(thread.carrier.mutator)) return false;
  note_transition(ThreadState::blocked, ThreadState::running);
  if (checks_safepoint_budget) [[unlikely]]
    resume_budget();
  return true;
}

// For waiting, and for long work that touches only immovable arrays held in handles.
class BlockedScope {
 public:
  [[nodiscard]] explicit BlockedScope(JavaThread& thread) : thread_(thread) { enter_blocked(thread); }
  ~BlockedScope() { leave_blocked(thread_); }
  BlockedScope(const BlockedScope&) = delete;
  BlockedScope& operator=(const BlockedScope&) = delete;

 private:
  JavaThread& thread_;
};

// An interlude within a BlockedScope.
class RunningScope {
 public:
  [[nodiscard]] explicit RunningScope(JavaThread& thread) : thread_(thread) { leave_blocked(thread); }
  ~RunningScope() { enter_blocked(thread_); }
  RunningScope(const RunningScope&) = delete;
  RunningScope& operator=(const RunningScope&) = delete;

 private:
  JavaThread& thread_;
};

inline void enter_native(JavaThread& thread) {
  note_possible_safepoint();
  if (checks_safepoint_budget) [[unlikely]]
    pause_budget();
  thread.carrier.is_in_native = true;
  fermata_enter_native(thread.carrier.mutator);
  note_transition(ThreadState::running, ThreadState::native);
  thread.stack.state.store(StackState::still, std::memory_order_relaxed);
}

// Waits while the world is stopped.
inline void leave_native(JavaThread& thread) {
  thread.stack.state.store(StackState::changing, std::memory_order_relaxed);
  note_transition(ThreadState::native, ThreadState::running);
  fermata_leave_native(thread.carrier.mutator);
  thread.carrier.is_in_native = false;
  if (checks_safepoint_budget) [[unlikely]]
    resume_budget();
}

// Around a call into foreign code, which may call back through JNI.
class NativeScope {
 public:
  [[nodiscard]] explicit NativeScope(JavaThread& thread) : thread_(thread) { enter_native(thread); }
  ~NativeScope() { leave_native(thread_); }
  NativeScope(const NativeScope&) = delete;
  NativeScope& operator=(const NativeScope&) = delete;

 private:
  JavaThread& thread_;
};

// The frame of a native method, which makes its reference arguments roots. The stack's reserve has room for
// it.
class NativeFrame {
 public:
  [[nodiscard]] NativeFrame(JavaThread& thread, Method* method, Slot* arguments) : thread_(thread) {
    auto* frame = reinterpret_cast<Frame*>(arguments + method->argument_slots);
    *frame = {thread.stack.top_frame, method, nullptr, arguments, 0};
    thread.stack.top_frame = frame;
  }
  ~NativeFrame() { thread_.stack.top_frame = thread_.stack.top_frame->caller; }
  NativeFrame(const NativeFrame&) = delete;
  NativeFrame& operator=(const NativeFrame&) = delete;

 private:
  JavaThread& thread_;
};

}  // namespace fermata::vm
