// Turns bytecode into the interpreter's instructions, when a method is first called.
#pragma once

#include <vector>

#include "classfile/subroutines.hpp"
#include "objects/members.hpp"

namespace fermata::vm {

struct Translation : MethodAttachment {
  std::unique_ptr<InlinedCode> without_subroutines;
  std::vector<Instruction> cells;
  std::vector<uint32_t> cell_by_bci;

  Instruction* at(uint32_t bci) { return &cells[cell_by_bci[bci]]; }
};

// For a method whose arguments are on the Java stack. Sets Method::attachment and Method::instructions.
Instruction* translate(JavaThread& thread, Method* method, Slot* arguments);

inline Translation& translation_of(const Method& method) {
  return static_cast<Translation&>(*method.attachment);
}

}  // namespace fermata::vm
