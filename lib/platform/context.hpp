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
  // Word by word, as the assembly has just written them: a wider load would wait for those stores.
  void copy_registers_to(uintptr_t* out) const {
    const volatile uintptr_t* words = registers;
#pragma GCC unroll 32
    for (size_t index = 0; index < callee_saved_count; ++index) out[index] = words[index];
  }
  void assign(const CalleeSaved& other) {
    stack_pointer = other.stack_pointer;
    other.copy_registers_to(registers);
  }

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
  uint32_t snapshots;  // How many of its stack's Snapshots stand in for the saved registers.
};

// The caller's frame must outlive the result: it holds the registers that the caller has spilled.
extern "C" [[gnu::visibility("hidden")]] void fermata_internal_capture(CalleeSaved* out);

}  // namespace fermata::internal
