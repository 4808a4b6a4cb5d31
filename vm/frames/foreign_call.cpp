#include "frames/foreign_call.hpp"

#include "frames/watermarks.hpp"

// Rethrows from a frame that claims to be the oldest. The C library then jumps straight to the thread's next
// cleanup handler, or to its end.
asm(R"(
  .pushsection .text
  .globl fermata_rethrow_past_callers
  .hidden fermata_rethrow_past_callers
  fermata_rethrow_past_callers:
  .cfi_startproc
  .cfi_undefined rip
  push %rax
  call __cxa_rethrow@PLT
  ud2
  .cfi_endproc
  .popsection
)");
extern "C" [[noreturn]] void fermata_rethrow_past_callers();

namespace fermata::vm {

void exit_without_frames(JavaThread& thread) {
  leave_native(thread);
  disarm_watermark(thread);
  thread.stack.top_frame = nullptr;
  thread.handles.roots = nullptr;
  thread.stack.continuation = nullptr;
  thread.current_object = thread.object;
  for (HeldMonitor& held : thread.stack.held_monitors) held.frame = nullptr;
  enter_native(thread);
  fermata_rethrow_past_callers();
}

}  // namespace fermata::vm
