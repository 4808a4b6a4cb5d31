// Places, and moves between them.
#pragma once

#include "jit/allocate/registers.hpp"
#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

// Without a register, the value is a constant, a field of the thread, or lies in its own word of the frame.
struct Place {
  const Node* value;
  Register reg = no_register;

  bool is_register() const { return reg != no_register; }
  bool is_constant() const { return !is_register() && value->is_constant(); }
  bool overlaps(Place other) const { return reg == other.reg && (is_register() || value == other.value); }
};

struct Move {
  Place to, from;
};

// Orders moves that are meant to happen at once. Cycles go through the second scratch register.
std::vector<Move> sequence_parallel_moves(std::vector<Move> moves);

}  // namespace fermata::vm::jit
