// The thread's side of the protocol: polling, and crossing between the states that a stop waits for
// ("inside") and those that it does not ("outside"). Only the thread itself calls these.
#pragma once

#include "protocol/thread.hpp"

namespace fermata::internal {

// Answers stops, handshakes and suspension.
void safepoint(Thread& thread, const Interrupted* interrupted = nullptr);
// A safepoint if the thread's state allows one, then the watermark, then request bits.
inline constexpr uintptr_t no_frame = 0;
void poll(Thread& thread, uintptr_t frame, const Interrupted* interrupted = nullptr);

// Does what the stop left for its requester, such as processing its newest frame. Not a safepoint.
void resume_after_own_stop(Thread& thread);

// More than it takes to leave one signal handler and enter the next.
inline constexpr uint64_t preemption_progress_ns = 25'000;
// For a thread about to run without polls. Its requester repeats the signal too, but may have to wait a
// time slice for a processor to do so from.
void preempt_self_if_awaited(Thread& thread);

// The inline halves have already stored the new state.
void finish_entering_native(Thread& thread, const CalleeSaved& registers);
void finish_leaving_native(Thread& thread);

void enter_blocked(Thread& thread, const CalleeSaved& registers);
void leave_blocked(Thread& thread);
bool try_leave_blocked(Thread& thread);

// The two crossings themselves, which leave the saved context alone.
void go_outside(Thread& thread, uint32_t state);
void come_inside(Thread& thread, uint32_t state);

// Is the thread running as a part of the current stop: its requester, or a helper?
bool is_part_of_stop(Thread& thread);

// Saves the calling frame's context for a scope, if the thread is inside and has none.
class ContextScope {
 public:
  [[gnu::always_inline]] explicit ContextScope(Thread* thread)
      : thread_(thread != nullptr && !thread->is_outside() && !thread->context.valid() ? thread : nullptr) {
    if (thread_ == nullptr) return;
    thread_->context.interrupted = nullptr;
    fermata_internal_capture(&thread_->context.saved);
  }
  ContextScope(const ContextScope&) = delete;
  ~ContextScope() {
    if (thread_ != nullptr) thread_->context.invalidate();
  }

 private:
  Thread* thread_;
};

// Makes a caller, if it is attached, count as blocked for a scope.
class BlockedScope {
 public:
  [[gnu::always_inline]] explicit BlockedScope(Thread* thread) : thread_(thread) {
    if (thread_ == nullptr) return;
    CalleeSaved registers;
    fermata_internal_capture(&registers);
    enter_blocked(*thread_, registers);
  }
  BlockedScope(const BlockedScope&) = delete;
  // Leaving may run handshakes, and those may unwind.
  ~BlockedScope() noexcept(false) {
    if (thread_ != nullptr) leave_blocked(*thread_);
  }

  // Ends the scope early, unless the thread would be held.
  bool try_leave() {
    if (thread_ != nullptr && try_leave_blocked(*thread_)) thread_ = nullptr;
    return thread_ == nullptr;
  }

 private:
  Thread* thread_;
};

// Marks the run of a handshake or watermark handler, which may itself poll or block.
class CallbackScope {
 public:
  // The thread's next store of a state publishes the flag to a requester.
  explicit CallbackScope(Thread& thread)
      : thread_(thread), context_(thread.context), was_in_callback_(thread.in_callback.load(relaxed)) {
    thread_.in_callback.store(true, relaxed);
  }
  CallbackScope(const CallbackScope&) = delete;
  ~CallbackScope() {
    thread_.in_callback.store(was_in_callback_, relaxed);
    // A safepoint in the callback has dropped the context, which the thread may yet be held with.
    if (context_.valid() && !thread_.context.valid()) thread_.context = context_;
  }

 private:
  const ErrnoGuard errno_guard_;
  Thread& thread_;
  Context context_;
  bool was_in_callback_;
};

}  // namespace fermata::internal
