// The arguments and results of a C function under the System V ABI for x86-64, as a record in memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fermata::vm {

// JDK 17's BufferLayout has this layout, and the assembly knows the offsets.
struct Registers {
  struct Vector {
    uint64_t low, high;
  };

  uint64_t function;
  uint64_t stack_bytes;
  char* stack;
  std::array<uint64_t, 7> integers;  // rdi, rsi, rdx, rcx, r8, r9, rax
  std::array<Vector, 8> vectors;
  std::array<uint64_t, 2> integer_results;  // rax, rdx
  std::array<Vector, 2> vector_results, unused_x87_results;
};

static_assert(offsetof(Registers, integers) == 24 && offsetof(Registers, integer_results) == 208 &&
              sizeof(Registers) == 288);

// Loads the arguments, calls the function and saves its results.
extern "C" void fermata_foreign_downcall(Registers* registers);

// Jumped to with an UpcallStub in r10. Saves the arguments, calls that stub's call_java and loads the
// results.
extern "C" void fermata_foreign_upcall();

}  // namespace fermata::vm
