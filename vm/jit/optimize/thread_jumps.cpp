// An inlined method that returns a boolean leaves a phi of constants, and a branch that only tests it.
#include <algorithm>

#include "jit/ir/simplify.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

std::vector<uint32_t> count_uses(const Graph& graph) {
  std::vector<uint32_t> uses(graph.nodes.size());
  const auto count = [&](const Node* value) { ++uses[value->id]; };
  for (const Block* block : graph.blocks) {
    for (const Node* phi : block->phis) for_each_use(phi, count);
    for (const Node* node : block->nodes) for_each_use(node, count);
    for_each_value(block->header_state, count);
  }
  return uses;
}

bool only_branches_on_phi(const Block* block) {
  const Node* end = block->end();
  return block->phis.size() == 1 && block->nodes.size() == 1 && !block->is_loop_header() &&
         end->op == Op::branch && end->inputs[0] == block->phis[0] && end->inputs[0]->kind == Kind::i32 &&
         end->inputs[1]->is_constant();
}

// The successor becomes a merge, so the branch needs a new block on the way to it.
void split_edge(Graph& graph, Block* from, size_t position) {
  Block *to = from->successors[position], *between = graph.new_block(to->frequency);
  from->successors[position] = between;
  between->predecessors.push_back(from);
  to->predecessors.clear();
  graph.end_with_jump(between, to);
}

void thread_block(Graph& graph, Block* block) {
  Node *branch = block->end(), *phi = block->phis[0];
  const std::array outcomes{block->successors[0], block->successors[1]};
  for (size_t path = phi->inputs.size(); path-- > 0;) {
    // Asks what the branch would do with the value from this path.
    branch->inputs[0] = phi->inputs[path];
    const std::optional<bool> holds = decide(*branch);
    if (!holds) continue;
    const size_t position = *holds ? 0 : 1;
    if (block->successors[position] == outcomes[position]) split_edge(graph, block, position);
    Block* predecessor = block->predecessors[path];
    Graph::disconnect(predecessor, block);
    Graph::connect(predecessor, outcomes[position]);
    outcomes[position]->frequency = std::max(outcomes[position]->frequency, predecessor->frequency);
  }
  branch->inputs[0] = phi;
}

}  // namespace

void thread_jumps(Graph& graph) {
  std::vector<Block*> candidates;
  std::ranges::copy_if(graph.blocks, std::back_inserter(candidates), only_branches_on_phi);
  if (candidates.empty()) return;
  const std::vector<uint32_t> uses = count_uses(graph);
  for (Block* block : candidates) {
    const bool successors_are_plain =
        block->successors[0]->phis.empty() && block->successors[1]->phis.empty();
    // A path that bypasses the block has no phi, so nothing but the branch may need it.
    if (uses[block->phis[0]->id] == 1 && successors_are_plain) thread_block(graph, block);
  }
  analyze_control_flow(graph);
  simplify_phis(graph);
}

}  // namespace fermata::vm::jit
