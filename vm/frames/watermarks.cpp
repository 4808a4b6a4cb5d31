#include "frames/watermarks.hpp"

#include "frames/frame_roots.hpp"
#include "threads/thread_roots.hpp"

namespace fermata::vm {
namespace {

// Enough that a run of returns seldom meets the watermark.
constexpr size_t frames_per_pass = 16;
constexpr size_t slots_per_poll = 16;

// The library wants larger numbers for older frames.
uintptr_t watermark_of(const Frame* guard) {
  return guard != nullptr ? ~reinterpret_cast<uintptr_t>(guard) : FERMATA_WATERMARK_NONE;
}

void move_guard(JavaThread& thread, Frame* guard) {
  if (Frame* old = std::exchange(thread.stack.unmarked.guard, guard)) old->flags &= ~Frame::guards_caller;
  if (guard != nullptr) guard->flags |= Frame::guards_caller;
}

class StackMarker {
 public:
  // `poller` is the calling thread, or null if it may not poll.
  StackMarker(JavaThread& thread, fermata_thread* poller) : thread_(thread), poller_(poller) {}

  // A stop at one of the polls may give up this marking and begin another, which then needs the top again.
  void mark(size_t frames) {
    const UnbudgetedScope polls_by_itself;
    thread_.stack.unmarked.is_being_scanned = true;
    do {
      mark_once(frames);
    } while (thread_.stack.unmarked.is_whole);
    thread_.stack.unmarked.is_being_scanned = false;
  }

 private:
  void keep(Object* object) {
    remember_for_marking(object);
    if (is_poll_due()) fermata_poll(poller_);
  }

  bool is_poll_due() {
    return ++slots_ % slots_per_poll == 0 && poller_ != nullptr && fermata_poll_pending(poller_);
  }

  void mark_handles() {
    std::unique_lock lock(thread_.handles.lock);
    visit_thread_roots(thread_, [&](Object** slot) {
      remember_for_marking(*slot);
      if (!is_poll_due()) return;
      lock.unlock();
      fermata_poll(poller_);
      lock.lock();
    });
  }

  void mark_once(size_t frames) {
    Frame* guard = thread_.stack.unmarked.guard;
    if (std::exchange(thread_.stack.unmarked.is_whole, false)) {
      mark_handles();
    } else if (guard == nullptr) {
      return;
    }
    FrameWalk walk(guard != nullptr ? guard->caller : thread_.stack.top_frame, guard);
    // Only an interpreted frame can guard its caller.
    for (size_t count = 0; walk && (count < frames || guard == nullptr || !guard->is_interpreted());
         ++count) {
      visit_frame_roots(walk, [this](Object** slot) { keep(*slot); });
      if (const Class* klass = class_kept_by(walk)) keep(klass->mirror_object);
      guard = walk.uncompiled();
      walk.next();
    }
    move_guard(thread_,
               walk && java_barrier.is_marking() && !thread_.stack.unmarked.is_whole ? guard : nullptr);
  }

  JavaThread& thread_;
  fermata_thread* poller_;
  size_t slots_ = 0;
};

}  // namespace

void arm_watermark(JavaThread& thread) {
  assert_world_is_stopped();
  // One that has been started but has not yet attached itself has no frames.
  if (thread.carrier.mutator_id == 0)
    return visit_thread_roots(thread, [](Object** slot) { remember_for_marking(*slot); });
  thread.stack.unmarked.is_whole = true;
  fermata_set_watermark(thread.carrier.mutator, FERMATA_WATERMARK_TOP);
}

void disarm_watermark(JavaThread& thread) {
  thread.stack.unmarked.is_whole = false;
  move_guard(thread, nullptr);
}

void pass_watermark(JavaThread& thread) {
  note_possible_safepoint();
  // A stop in here may begin another marking, but its guard is never the top frame.
  while (thread.stack.unmarked.guard == thread.stack.top_frame)
    fermata_poll_return(thread.carrier.mutator, watermark_of(thread.stack.top_frame));
}

void pass_watermark_without_polling(JavaThread& thread) {
  StackMarker(thread, nullptr).mark(frames_per_pass);
  fermata_set_watermark(thread.carrier.mutator, watermark_of(thread.stack.unmarked.guard));
}

uintptr_t on_watermark(fermata_thread* mutator, uintptr_t /*frame*/, void* /*unused*/) {
  JavaThread& thread = *static_cast<JavaThread*>(fermata_user_data(mutator));
  StackMarker(thread, mutator).mark(frames_per_pass);
  return watermark_of(thread.stack.unmarked.guard);
}

bool try_to_show_whole_stack(JavaThread& thread) {
  if (thread.stack.unmarked.is_being_scanned) return false;
  StackMarker(thread, JavaThread::current->carrier.mutator).mark(SIZE_MAX);
  return true;
}

}  // namespace fermata::vm
