// Unfolds code with subroutines into a control flow graph without them. Private to this folder.
//
// Each instruction gets one copy for each context in which it can run. A context says where the return
// addresses are that some ret may still use. So every ret has one successor, however subroutines nest, and
// code that has left a subroutine by a jump or an exception is shared again.
#pragma once

#include <cstdint>
#include <vector>

#include "classfile/class_file.hpp"

namespace fermata::vm {

struct InstructionCopy {
  static constexpr uint32_t none = ~0U;

  struct Catcher {
    uint32_t handler;  // An index into the original handlers.
    uint32_t target;
  };

  uint32_t context, bci;
  // Successors are indices of copies. For goto, jsr and ret, `next` is where they lead.
  uint32_t next = none;
  std::vector<uint32_t> branches = {};  // In the order of for_each_branch_target.
  std::vector<Catcher> catchers = {};
};

// The first copy is the entry, in context 0. Throws ClassFileError if the graph is too large.
std::vector<InstructionCopy> unfold_subroutines(const Code& code);

[[noreturn]] void refuse_oversized_subroutines();

}  // namespace fermata::vm
