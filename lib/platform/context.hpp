// A thread's registers and stack pointer at the place where it became safe.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fermata::internal {

#if defined(__x86_64__)
inline constexpr size_t callee_saved_count = 6;  // rbx, rbp, r12 to r15
#elif defined(__aarch64__)
inline constexpr size_t callee_saved_count = 19;  // x19 to x29, d8 to d15
#else
#error "libfermata supports x86-64 and aarch64"
#endif

// The assembly in context.cpp knows this layout.
struct CalleeSaved {
  const void* stack_pointer;
  uintptr_t registers[callee_saved_count];
};

// All general registers of code that was interrupted, in memory that it reloads them from.
struct Interrupted {
  const void* program_counter;
  uintptr_t* registers;
  size_t register_count;
};

// What a fault handler leaves for the stub that it redirects to. The assembly in machine.cpp knows this
// layout.
struct Trap {
  const void* thread;
  const void* resume_at;
  uintptr_t displaced_register;
};

struct Context {
  bool valid() const { return saved.stack_pointer != nullptr; }
  void invalidate() { saved.stack_pointer = nullptr; }

  CalleeSaved saved;
  const Interrupted* interrupted;
};

// The caller's frame must outlive the result: it holds the registers that the caller has spilled.
extern "C" [[gnu::visibility("hidden")]] void fermata_internal_capture(CalleeSaved* out);

}  // namespace fermata::internal
