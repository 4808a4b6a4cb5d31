// The order in which blocks are emitted, and which of them are emitted more than once.
#pragma once

#include <vector>

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

struct PlacedBlock {
  const Block* block;
  bool has_label = true;  // Jumps to the block come here. True for exactly one of its places.
  bool polls = true;
  bool is_aligned = false;
};

// A block that is placed without a label is reached only from the one before it.
std::vector<PlacedBlock> lay_out_blocks(const Graph& graph, FunctionRef<bool(const Block*)> has_code);

}  // namespace fermata::vm::jit
