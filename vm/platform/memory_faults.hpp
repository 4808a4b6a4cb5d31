// Surviving an access to a part of a mapping that its file no longer has.
#pragma once

#include <atomic>

#include "support/basics.hpp"

namespace fermata::vm {

constexpr const char* memory_fault_message = "a fault occurred in an unsafe memory access operation";

// False if `access` has been abandoned at a fault. So it must own nothing.
bool completes_without_fault(FunctionRef<void()> access);

// What that is made of, for an access that is too short to pay for its calls. The function that has this
// begins with `if (__builtin_setjmp(recovery.words) != 0) return false;`. It must also call a function that
// the compiler cannot see into, or the compiler takes that return for unreachable.
struct FaultRecovery {
  // Both fences pair with abandon_memory_access, which runs in a handler on this thread.
  void begin() {
    current = this;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  static void end() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    current = nullptr;
  }

  void* words[5];
  [[gnu::tls_model("initial-exec")]] static inline thread_local FaultRecovery* current = nullptr;
};

// For the handler of SIGBUS. Returns only if the thread has no FaultRecovery.
void abandon_memory_access();

}  // namespace fermata::vm
