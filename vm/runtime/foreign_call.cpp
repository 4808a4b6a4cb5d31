#include "runtime/foreign_call.hpp"

#include "runtime/watermarks.hpp"

namespace fermata::vm {
namespace {

// Unwinding gives up at the first compiled frame, so the thread may be in either state. This runs right
// afterwards, before the destructors of thread keys.
struct FrameDropper {
  ~FrameDropper() {
    JavaThread* thread = JavaThread::current;
    if (thread == nullptr) return;  // A cleanup handler has detached it.
    if (thread->is_in_native) leave_native(*thread);
    disarm_watermark(*thread);
    thread->top_frame = nullptr;
    thread->roots = nullptr;
    for (HeldMonitor& held : thread->held_monitors) held.frame = nullptr;
    enter_native(*thread);
  }
};

}  // namespace

void drop_frames_at_exit() { [[maybe_unused]] thread_local const FrameDropper dropper; }

}  // namespace fermata::vm
