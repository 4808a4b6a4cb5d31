// Removes jsr and ret by giving each call its own copy of the subroutine. A shared subroutine has no
// single reference map, because the locals that it leaves alone differ from caller to caller.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "classfile/class_file.hpp"

namespace fermata::vm {

struct InlinedCode {
  std::vector<uint8_t> bytecode;
  Code code;  // Views `bytecode`. Handlers, line numbers and local variables follow the copies.

  struct Origin {
    uint16_t bci;   // In the class file.
    bool is_added;  // A jump that follows the copy of that instruction.
  };
  std::vector<Origin> origins;  // By index in `bytecode`.
};

// Null if the verified `code` has no subroutine. Throws ClassFileError if the result is too large.
std::unique_ptr<InlinedCode> inline_subroutines(const Code& code);

}  // namespace fermata::vm
