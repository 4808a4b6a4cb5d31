// A branch that the processor often mispredicts costs more than computing both of its values.
#include <algorithm>

#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

bool is_cheap(const Node* node) {
  switch (node->op) {
    case Op::add:
    case Op::subtract:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_unsigned:
    case Op::negate:
    case Op::narrow: return !is_float(node->kind);
    default: return node->op == Op::jump;
  }
}

bool is_short_arm(const Block* arm, const Block* fork) {
  constexpr size_t most_nodes = 3;
  constexpr float least_share = 0.15F;
  return arm->nodes.size() <= most_nodes && std::ranges::all_of(arm->nodes, is_cheap) &&
         arm->frequency >= least_share * fork->frequency;
}

// Null unless the block's two successors are short, and only they lead to one merge.
Block* merge_of_diamond(const Block* fork) {
  constexpr size_t most_values = 2;
  const Node* branch = fork->end();
  if (branch->op != Op::branch || !branch->is_measured || is_type_test(branch->condition) ||
      is_float(branch->inputs[0]->kind) || !is_short_arm(fork->successors[0], fork) ||
      !is_short_arm(fork->successors[1], fork))
    return nullptr;
  Block* merge = fork->successors[0]->successors[0];
  const bool fits = merge == fork->successors[1]->successors[0] && merge->predecessors.size() == 2 &&
                    merge->phis.size() <= most_values &&
                    std::ranges::none_of(merge->phis, [](const Node* phi) { return is_float(phi->kind); });
  return fits ? merge : nullptr;
}

void flatten(Graph& graph, Block* fork, Block* merge) {
  Node* branch = fork->end();
  const std::array arms{fork->successors[0], fork->successors[1]};
  for (Block* arm : arms) {
    for (Node* node : std::span(arm->nodes).first(arm->nodes.size() - 1))
      Graph::insert_before_end(fork, node);
    arm->nodes.erase(arm->nodes.begin(), arm->nodes.end() - 1);
  }
  const size_t if_true = merge->predecessors[0] == arms[0] ? 0 : 1;
  for (Node* phi : merge->phis) {
    phi->replacement = graph.new_node(
        Op::select, phi->kind,
        {branch->inputs[0], branch->inputs[1], phi->inputs[if_true], phi->inputs[1 - if_true]});
    Graph::insert_before_end(fork, phi->replacement)->condition = branch->condition;
  }
  Graph::disconnect(fork, arms[1]);
  arms[0]->frequency = fork->frequency;
  branch->op = Op::jump;
  branch->inputs.clear();
}

}  // namespace

void select_values(Graph& graph) {
  bool has_changed = false;
  for (Block* block : graph.blocks) {
    // Outside a loop, a misprediction is soon made up for.
    Block* merge = block->loop != nullptr ? merge_of_diamond(block) : nullptr;
    if (merge != nullptr) flatten(graph, block, merge);
    has_changed |= merge != nullptr;
  }
  if (!has_changed) return;
  graph.apply_replacements();
  analyze_control_flow(graph);
}

}  // namespace fermata::vm::jit
