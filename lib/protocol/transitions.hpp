// The thread's side of the protocol: polling, and crossing between the states that a stop waits for
// ("inside") and those that it does not ("outside"). Only the thread itself calls these.
#pragma once

#include <utility>

#include "protocol/thread.hpp"
#include "sync/scope_exit.hpp"

namespace fermata::internal {

// Answers stops, handshakes and suspension.
void safepoint(Thread& thread, const Interrupted* interrupted = nullptr);
// The same for a thread that was preempted, and so is at no safepoint of its other domains.
void safepoint_in_signal(Thread& thread, const Interrupted& interrupted);
// A safepoint if the thread's state allows one, then the watermark, then request bits.
inline constexpr uintptr_t no_frame = 0;
void poll(Thread& thread, uintptr_t frame, const Interrupted* interrupted = nullptr);

// Does what the stop left for its requester, such as processing its newest frame. Not a safepoint.
void resume_after_own_stop(Thread& thread);

// For the thread itself, or for whoever holds it.
void set_watermark(Thread& thread, uintptr_t frame);
// Calls the watermark handler if the newest frame is marked.
void process_newest_frame(Thread& thread);

// More than it takes to leave one signal handler and enter the next.
inline constexpr uint64_t preemption_progress_ns = 25'000;
// For a thread about to run without polls. Its requester repeats the signal too, but may have to wait a
// time slice for a processor to do so from.
void preempt_self_if_awaited(Thread& thread);

// Whether the frame that goes outside is sure to last until the thread is back.
enum class Frame { lasts, may_return };

// The inline halves have already stored the new state. A `stack_pointer` is that of the host's call.
void finish_entering_native(Thread& thread, const CalleeSaved& registers);
void finish_leaving_native(Thread& thread, const void* stack_pointer);

void enter_blocked(Thread& thread, const CalleeSaved& registers, Frame frame);
// For a thread that is inside, but whose context a requester may still be reading.
void enter_blocked_with_same_context(Thread& thread);
void leave_blocked(Thread& thread, const void* stack_pointer = nullptr);
bool try_leave_blocked(Thread& thread, const void* stack_pointer = nullptr);

// The two crossings themselves, which leave the saved context alone.
void go_outside(Thread& thread, uint32_t state);
void come_inside(Thread& thread, uint32_t state);

// Is the thread running as a part of the current stop: its requester, or a helper?
bool is_part_of_stop(Thread& thread);

// Saves the context of the calling frame, which must last while it is valid.
[[gnu::always_inline]] inline void capture_context(Thread& thread, const Interrupted* interrupted) {
  thread.context.interrupted = interrupted;
  thread.context.snapshots = 0;
  fermata_internal_capture(&thread.context.saved);
}

// Saves the calling frame's context for a scope, if the thread is inside and has none.
class ContextScope {
 public:
  [[gnu::always_inline]] explicit ContextScope(Thread* thread) : thread_(thread) {
    if (thread == nullptr || thread->is_outside() || thread->context.valid()) return;
    capture_context(*thread, nullptr);
    exit_.arm();
  }
  void end() { thread_->context.invalidate(); }

 private:
  Thread* thread_;
  ScopeExit<EndOf<ContextScope>> exit_{{this}, Unarmed()};
};

// Marks the run of a handshake or watermark handler, which may itself poll or block.
class CallbackScope {
 public:
  // The thread's next store of a state publishes the flag to a requester.
  explicit CallbackScope(Thread& thread)
      : thread_(thread), context_(thread.context), was_in_callback_(thread.in_callback.load(relaxed)) {
    thread_.in_callback.store(true, relaxed);
  }
  void end() {
    thread_.in_callback.store(was_in_callback_, relaxed);
    // A safepoint in the callback has dropped the context, which the thread may yet be held with.
    if (context_.valid() && !thread_.context.valid()) thread_.context = context_;
  }

 private:
  const ErrnoGuard errno_guard_;
  Thread& thread_;
  Context context_;
  bool was_in_callback_;
  ScopeExit<EndOf<CallbackScope>> exit_{{this}};
};

}  // namespace fermata::internal
