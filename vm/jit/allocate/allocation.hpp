// Gives each value its registers and its word of the frame.
#pragma once

#include "jit/allocate/moves.hpp"

namespace fermata::vm::jit {

// One node, with the places of its operands.
struct Step {
  const Node* node;
  std::span<const Move> moves;  // In sequence, before the node.
  std::span<const Place> inputs;
  // At a node with a state: all that is in registers, and if it may_collect, the references in the frame too.
  // A value may be in both.
  std::span<const Place> live;
  Register result;  // no_register if there is none.
};

struct Allocation {
  struct Code {
    std::vector<Step> steps;
    std::vector<Move> exit_moves;  // In sequence, before a jump.
  };
  std::vector<Code> blocks;       // By index.
  std::vector<uint16_t> word_of;  // By id: where in the frame a value lies when it is spilled.
  uint32_t frame_words = 1;
};

// Whether its site needs a map of the references. Between a trap and the interpreter there is no safepoint,
// unless removed objects have to be made.
inline bool may_collect(const Node& node) {
  return node.is(trait::safepoint) || node.state->removed != nullptr;
}

// Whether the constant fits an instruction.
inline bool is_immediate(const Node* value) {
  return value->is_constant() && !value->is_object() && value->value == static_cast<int32_t>(value->value);
}

// Whether a constant index can be part of the address's displacement.
inline bool is_displacement(const Node* index) {
  constexpr int64_t limit = 1 << 24;  // Scaled and added to any offset, it still fits in 32 bits.
  return index->is_constant() && index->value > -limit && index->value < limit;
}

// The result lives as long as the graph. Only a pure node, a load or a rejoin may get the register of one
// of its inputs.
Allocation allocate_registers(Graph& graph);

}  // namespace fermata::vm::jit
