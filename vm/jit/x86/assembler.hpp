// Xbyak's assembler, with the conventions of compiled code.
#pragma once

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include "frames/compiled_code.hpp"
#include "jit/allocate/registers.hpp"

namespace fermata::vm::jit {

class Assembler : public Xbyak::CodeGenerator {
 protected:
  using Address = Xbyak::Address;
  using Label = Xbyak::Label;
  using Operand = Xbyak::Operand;
  using Reg32e = Xbyak::Reg32e;
  using Reg64 = Xbyak::Reg64;
  using Type = vm::Type;  // Xbyak has one of its own.
  using Xmm = Xbyak::Xmm;

  explicit Assembler(std::span<uint8_t> buffer) : CodeGenerator(buffer.size(), buffer.data()) {
    // Slow paths lie far from their jumps, and Xbyak cannot lengthen a short jump afterwards.
    setDefaultJmpNEAR(true);
  }

  static constexpr Reg64 general(Register reg) { return Reg64(reg); }
  static constexpr Xmm floating(Register reg) { return Xmm(reg - first_float); }

  Address thread_field(size_t offset) const { return qword[r15 + offset]; }
  // These two need the top frame in r11. While compiled code runs, that is the Frame of its segment.
  Address segment_field(size_t offset) const { return qword[r11 + sizeof(Frame) + offset]; }
  Address argument_slot(size_t slot) const { return qword[r11 + (segment_slots + slot) * sizeof(Slot)]; }
  void load_top_frame() { mov(r11, thread_field(offsetof(JavaThread, stack.top_frame))); }

  template <typename T>
  void load_address(const Reg64& to, T* address) {
    mov(to, reinterpret_cast<uintptr_t>(address));
  }
};

}  // namespace fermata::vm::jit
