// Which slots of an interpreted frame hold references, computed from the bytecode.
//
// A slot is a reference only if it is one on every path, so a slot that the map omits is never read
// as a reference again. The code must be verified or trusted, and free of jsr and ret.
#pragma once

#include <cstdint>
#include <vector>

#include "classfile/class_file.hpp"

namespace fermata::vm {

struct ReferenceMap {
  // Both ascending. Stack slots count from the bottom; long and double take two slots in both.
  std::vector<uint16_t> locals, stack;
  uint16_t stack_depth = 0;
};

// The state just before the reachable instruction at `bci` executes. `code` is the method's own, or
// its form without subroutines.
ReferenceMap compute_reference_map(const ConstantPool& constants, const MethodInfo& method, const Code& code,
                                   uint32_t bci);

}  // namespace fermata::vm
