// Decodes instructions: their lengths, operands, successors and effects on the operand stack.
//
// Everything here takes well-formed code. Types are descriptor letters, with 'A' for any reference.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "classfile/class_file.hpp"
#include "classfile/opcodes.hpp"

namespace fermata::vm {

inline uint16_t read_u2(const uint8_t* at) { return static_cast<uint16_t>(at[0] << 8 | at[1]); }
inline int16_t read_s2(const uint8_t* at) { return static_cast<int16_t>(read_u2(at)); }
inline int32_t read_s4(const uint8_t* at) {
  return static_cast<int32_t>(uint32_t{read_u2(at)} << 16 | read_u2(at + 2));
}

inline Opcode opcode_at(Bytes bytecode, uint32_t bci) { return static_cast<Opcode>(bytecode[bci]); }

uint32_t instruction_length(Bytes bytecode, uint32_t bci);

// What the opcode alone says about an instruction.
struct OpcodeTraits {
  uint8_t length = 0;  // 0 for wide and the switches.
  // The values taken, deepest first, and the value left, or 'V'. Where the constant pool adds to them,
  // these are the fixed part. A shuffle has neither.
  std::string_view operands;
  char result = 'V';
};

const OpcodeTraits& traits_of(Opcode opcode);

struct LocalAccess {
  enum Kind : uint8_t { load, store, increment, ret } kind;
  char type;
  uint16_t slot;
};

// Covers the short, plain and wide forms.
std::optional<LocalAccess> local_access_at(Bytes bytecode, uint32_t bci);

// The pool index of an instruction that has one.
inline uint16_t constant_index_at(Bytes bytecode, uint32_t bci) {
  return opcode_at(bytecode, bci) == Opcode::ldc ? bytecode[bci + 1] : read_u2(&bytecode[bci + 1]);
}

// The field descriptor of what ldc pushes for this entry; empty if the entry is not loadable.
std::string_view loadable_descriptor(const ConstantPool& constants, uint16_t index);

// pop, dup, swap and their variants: `taken` slots are replaced by those that `order` lists, deepest
// first, with '0' for the deepest one taken.
struct Shuffle {
  uint32_t taken;
  std::string_view order;
};

std::optional<Shuffle> shuffle_of(Opcode opcode);

// In slots, for any instruction but a shuffle.
struct StackEffect {
  uint32_t popped, pushed;
  bool pushes_reference;
};

StackEffect stack_effect_at(const ConstantPool& constants, Bytes bytecode, uint32_t bci);

// A view of a tableswitch or a lookupswitch. Offsets are relative to the instruction.
class Switch {
 public:
  Switch(Bytes bytecode, uint32_t bci)
      : words_(bytecode.data() + operands_start(bci)),
        is_table_(opcode_at(bytecode, bci) == Opcode::tableswitch) {}

  static uint32_t operands_start(uint32_t bci) { return (bci + 4) & ~3U; }
  int64_t operands_size() const { return is_table_ ? 12 + 4 * case_count() : 8 + 8 * case_count(); }
  int64_t case_count() const { return is_table_ ? int64_t{word(2)} - word(1) + 1 : word(1); }
  int32_t default_offset() const { return word(0); }
  int32_t key(uint32_t index) const {
    return is_table_ ? word(1) + static_cast<int32_t>(index) : word(2 + 2 * index);
  }
  int32_t offset(uint32_t index) const { return word(3 + (is_table_ ? index : 2 * index)); }

 private:
  int32_t word(size_t index) const { return read_s4(words_ + 4 * index); }

  const uint8_t* words_;
  bool is_table_;
};

constexpr bool is_switch(Opcode opcode) {
  return is_between(opcode, Opcode::tableswitch, Opcode::lookupswitch);
}
constexpr bool is_jsr(Opcode opcode) { return opcode == Opcode::jsr || opcode == Opcode::jsr_w; }
constexpr bool is_conditional_branch(Opcode opcode) {
  return is_between(opcode, Opcode::ifeq, Opcode::if_acmpne) ||
         is_between(opcode, Opcode::ifnull, Opcode::ifnonnull);
}

// Whether the next instruction can run directly after this one. False for jsr.
inline bool falls_through(Bytes bytecode, uint32_t bci) {
  const Opcode opcode = opcode_at(bytecode, bci);
  if (opcode == Opcode::wide) return opcode_at(bytecode, bci + 1) != Opcode::ret;
  return !is_between(opcode, Opcode::goto_, Opcode::return_) && opcode != Opcode::athrow &&
         opcode < Opcode::goto_w;
}

// Visits the targets of a branch, jsr or switch, the default first. A target before the code wraps around.
template <typename Visit>
void for_each_branch_target(Bytes bytecode, uint32_t bci, const Visit& visit) {
  const Opcode opcode = opcode_at(bytecode, bci);
  if (is_conditional_branch(opcode) || opcode == Opcode::goto_ || opcode == Opcode::jsr) {
    visit(bci + read_s2(&bytecode[bci + 1]));
  } else if (opcode >= Opcode::goto_w) {
    visit(bci + read_s4(&bytecode[bci + 1]));
  } else if (is_switch(opcode)) {
    const Switch cases(bytecode, bci);
    visit(bci + cases.default_offset());
    for (uint32_t index = 0; index < cases.case_count(); ++index) visit(bci + cases.offset(index));
  }
}

inline bool covers(const ExceptionHandler& handler, uint32_t bci) {
  return handler.start <= bci && bci < handler.end;
}

}  // namespace fermata::vm
