// Turns bytecode into the interpreter's instructions, when a method is first called.
#pragma once

#include <vector>

#include "classfile/subroutines.hpp"
#include "objects/members.hpp"

namespace fermata::vm {

// The bytecode from a backward branch's target to that branch.
struct LoopExtent {
  uint16_t first_bci, last_bci;
  uint32_t counting_cell;
};

struct Translation : MethodAttachment {
  std::unique_ptr<InlinedCode> without_subroutines;
  std::vector<Instruction> cells;
  std::vector<uint32_t> cell_by_bci;
  std::vector<uint8_t> covered;  // By cell: what `watched` stands for. Empty until an instruction is watched.
  std::vector<LoopExtent> loops;              // Empty if there is no compiler.
  std::unique_ptr<MethodAttachment> profile;  // The compiler's.

  Instruction* at(uint32_t bci) { return &cells[cell_by_bci[bci]]; }
};

// For a method whose arguments are on the Java stack. Sets Method::attachment and Method::instructions.
// Null if an agent has made the method native meanwhile.
Instruction* translate(JavaThread& thread, Method* method, Slot* arguments);

// Makes each loop around the instruction look for its compiled code at the end of this round.
void hasten_loops_around(const Method& method, uint32_t bci);
// The same, for loops that have proved hot in compiled code, however few rounds the interpreter has counted.
void mark_loops_as_hot(const Method& method, uint32_t bci);

inline Translation& translation_of(const Method& method) {
  return static_cast<Translation&>(*method.attachment);
}

// Where the instruction of a frame is in the class file, which is what agents go by.
inline InlinedCode::Origin origin_of_instruction(const Method& method, uint32_t bci) {
  // Pairs with the store in translate.
  const bool is_translated = method.first_instruction.load(std::memory_order_acquire) != nullptr;
  const InlinedCode* inlined = is_translated ? translation_of(method).without_subroutines.get() : nullptr;
  return inlined != nullptr ? inlined->origins[bci] : InlinedCode::Origin{static_cast<uint16_t>(bci), false};
}

}  // namespace fermata::vm
