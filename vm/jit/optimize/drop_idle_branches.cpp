// A box that has been removed leaves behind the branch that chose between the cache and a new object.
#include <algorithm>

#include "jit/ir/simplify.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

bool is_idle(const Block* arm) {
  return std::ranges::all_of(arm->nodes, [](const Node* node) {
    return node->op == Op::jump || node->order == MemoryOrder::publication;
  });
}

bool has_idle_branch(const Block* fork) {
  if (fork->end()->op != Op::branch || !std::ranges::all_of(fork->successors, is_idle)) return false;
  const Block* merge = fork->successors[0]->successors[0];
  return merge == fork->successors[1]->successors[0] && merge->phis.empty();
}

}  // namespace

void drop_idle_branches(Graph& graph) {
  remove_dead_code(graph);
  bool has_changed = false;
  for (Block* block : graph.blocks) {
    if (!has_idle_branch(block)) continue;
    fold_branch(block, block->successors[0]->nodes.size() > 1);  // A fence stays, if there is one.
    block->successors[0]->frequency = block->frequency;
    has_changed = true;
  }
  if (has_changed) analyze_control_flow(graph);
}

}  // namespace fermata::vm::jit
