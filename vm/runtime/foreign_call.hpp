// Calls from Java into C code that is not the VM's, and that may do anything to its thread.
#pragma once

#include <cxxabi.h>

#include "runtime/java_thread.hpp"
#include "support/float_mode.hpp"

namespace fermata::vm {

// For a thread whose stack pthread_exit or a cancellation is unwinding. It ends up like any thread that exits
// while attached: in the native state, and with no frames.
void drop_frames_at_exit();

// Runs `call` in the native state.
template <typename Call>
[[gnu::always_inline]] inline auto call_foreign_code(JavaThread& thread, Call call) {
  const NativeScope native(thread);
  const ScopeExit repair([] { repair_float_mode(); });
  try {
    return call();
  } catch (abi::__forced_unwind&) {
    drop_frames_at_exit();
    throw;
  }
}

}  // namespace fermata::vm
