#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {

void drop_resume_points(Graph& graph) {
  size_t dropped = 0;
  for (Block* block : graph.blocks)
    dropped += std::erase_if(block->nodes, [](const Node* node) { return node->op == Op::resume_point; });
  // A phi that only their states have used would keep a loop from being vectorized.
  if (dropped != 0) remove_dead_code(graph);
}

}  // namespace fermata::vm::jit
