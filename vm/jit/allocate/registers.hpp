// The registers of x86-64 and their roles. Compiled code saves none of them for its caller.
#pragma once

#include <array>
#include <cstdint>

#include "jit/ir/operations.hpp"
#include "options/options.hpp"

namespace fermata::vm::jit {

// The general registers by their encodings, and then xmm0 to xmm15.
using Register = uint8_t;
constexpr Register first_float = 16, register_count = 32, no_register = 32;

// rax, r11 and xmm15 are the back end's own within a node. From one node to the next they hold nothing, but
// for a temporary in rax.
constexpr Register first_scratch = 0, second_scratch = 11, float_scratch = 31;
// r15 is the JavaThread, and r14 its fermata_thread.
constexpr Register thread_register = 15;
// What is left to allocate, as bits: all but those and rsp.
constexpr uint32_t general_registers = 0b0011'0111'1110'1110, float_registers = 0x7fffU << first_float;

// What a C function preserves of those: rbx, rbp, r12 and r13.
constexpr uint32_t callee_saved_registers = 0b0011'0000'0010'1000;

// For the first slots of a call, floats too: rsi, rdx, rcx, rdi, r8, r9, r10 and rbx. The Method is in rax,
// and the result's bits come back in it.
constexpr std::array<Register, 8> argument_registers{6, 2, 1, 7, 8, 9, 10, 3};

// Under -XX:+PreserveFramePointer, rbp points to the frame's last word, which has that of the caller.
constexpr Register frame_pointer = 5;

inline uint32_t registers_for(Kind kind) {
  if (is_float(kind)) return float_registers;
  return options.preserves_frame_pointer ? general_registers & ~(1U << frame_pointer) : general_registers;
}

}  // namespace fermata::vm::jit
