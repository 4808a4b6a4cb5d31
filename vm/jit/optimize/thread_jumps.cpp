// An inlined method that returns a boolean leaves a phi of constants and tests, and a branch or guard that
// only tests it.
#include <algorithm>

#include "jit/ir/simplify.hpp"
#include "jit/optimize/node_copier.hpp"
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

bool begins_by_testing_phi(const Block* block, Op op) {
  const Node* first = block->nodes.front();
  return block->phis.size() == 1 && !block->is_loop_header() && first->op == op &&
         first->inputs[0] == block->phis[0] && first->inputs[0]->kind == Kind::i32 &&
         first->inputs[1]->is_constant();
}

// What a branch or guard would do with the value that one path brings to its phi.
std::optional<bool> decide_for(Node* conditional, Node* value) {
  Node* phi = std::exchange(conditional->inputs[0], value);
  const std::optional<bool> holds = decide(*conditional);
  conditional->inputs[0] = phi;
  return holds;
}

// A choice within a choice leaves a merge that only passes its phi on. Its paths go straight to `block`.
void absorb_inner_merges(Block* block, std::span<const uint32_t> uses) {
  Node* phi = block->phis[0];
  for (size_t path = 0; path < phi->inputs.size();) {
    Block* inner = block->predecessors[path];
    const Node* value = phi->inputs[path];
    if (inner->phis.size() != 1 || inner->phis[0] != value || uses[value->id] != 1 ||
        inner->nodes.size() != 1 || inner->is_loop_header()) {
      ++path;
      continue;
    }
    Graph::disconnect(inner, block);
    while (!inner->predecessors.empty()) {
      Block* predecessor = inner->predecessors.front();
      phi->inputs.push_back(value->inputs.front());
      Graph::disconnect(predecessor, inner);
      Graph::connect(predecessor, block);
    }
  }
}

// The successor becomes a merge, so the branch needs a new block on the way to it.
void split_edge(Graph& graph, Block* from, size_t position) {
  Block *to = from->successors[position], *between = graph.new_block(to->frequency);
  from->successors[position] = between;
  between->predecessors.push_back(from);
  to->predecessors.clear();
  graph.end_with_jump(between, to);
}

void lead_to(Block* from, Block* outcome) {
  Graph::connect(from, outcome);
  outcome->frequency = std::max(outcome->frequency, from->frequency);
}

void thread_block(Graph& graph, Block* block) {
  Node *branch = block->end(), *phi = block->phis[0];
  const std::array outcomes{block->successors[0], block->successors[1]};
  const float total = outcomes[0]->frequency + outcomes[1]->frequency;
  const float first_share = total > 0 ? outcomes[0]->frequency / total : 0;
  const auto outcome = [&](size_t position) {
    if (block->successors[position] == outcomes[position]) split_edge(graph, block, position);
    return outcomes[position];
  };
  for (size_t path = phi->inputs.size(); path-- > 0;) {
    Node* value = phi->inputs[path];
    Block* predecessor = block->predecessors[path];
    if (const std::optional<bool> holds = decide_for(branch, value)) {
      Graph::disconnect(predecessor, block);
      lead_to(predecessor, outcome(*holds ? 0 : 1));
    } else if (value->op == Op::test) {
      // A copy of the branch can look through the test.
      Graph::disconnect(predecessor, block);
      Node* copy = graph.copy_of(*branch);
      copy->inputs[0] = value;
      predecessor->nodes.pop_back();
      Graph::append(predecessor, simplify(graph, copy));
      for (const size_t position : {0, 1}) {
        Block* way =
            graph.new_block(predecessor->frequency * (position == 0 ? first_share : 1 - first_share));
        Graph::connect(predecessor, way);
        Graph::append(way, graph.new_node(Op::jump, Kind::none));
        lead_to(way, outcome(position));
      }
    }
  }
}

// Null unless the block does nothing, and is one way from a branch.
Block* fork_before(const Block* arm) {
  const bool is_bare = arm->nodes.size() == 1 && arm->predecessors.size() == 1;
  return is_bare && arm->predecessors[0]->end()->op == Op::branch ? arm->predecessors[0] : nullptr;
}

// Gives the guard, which has yet to get its state.
Node* turn_branch_into_guard(Graph& graph, Block* fork, const Block* failing_arm) {
  const bool fails_if_true = fork->successors[0] == failing_arm;
  Node* guard = Graph::insert_before_end(fork, graph.copy_of(*fork->end()));
  if (fails_if_true) invert(*guard);
  guard->op = Op::guard;
  guard->kind = guard->inputs[0]->kind;
  guard->is_measured = false;  // Its state is right only if it fails: see merge_range_checks.
  learn_from_condition(*guard);
  fold_branch(fork, !fails_if_true);
  fork->successors[0]->frequency = fork->frequency;
  return guard;
}

// A path on which the guard is certain to fail leaves by a guard at its fork, or else by a trap. If the other
// paths all pass, the first guard folds.
void fail_before_merge(Graph& graph, Block* block) {
  Node *guard = block->nodes.front(), *phi = block->phis[0];
  for (size_t path = phi->inputs.size(); path-- > 0 && phi->inputs.size() > 1;) {
    if (decide_for(guard, phi->inputs[path]) != false) continue;
    Block *arm = block->predecessors[path], *fork = fork_before(arm);
    Node* exit = fork != nullptr ? turn_branch_into_guard(graph, fork, arm) : arm->end();
    if (fork == nullptr) exit->op = Op::trap;
    NodeCopier copier(graph);
    copier.substitute(phi, phi->inputs[path]);
    exit->state = copier.copy_state(guard->state);
    exit->site_kind = guard->site_kind;
    Graph::disconnect(arm, block);
  }
}

}  // namespace

void thread_jumps(Graph& graph) {
  std::vector<Block*> candidates;
  std::ranges::copy_if(graph.blocks, std::back_inserter(candidates), [](const Block* block) {
    return begins_by_testing_phi(block, Op::branch) || begins_by_testing_phi(block, Op::guard);
  });
  if (candidates.empty()) return;
  const std::vector<uint32_t> uses = count_uses(graph);
  for (Block* block : candidates) {
    absorb_inner_merges(block, uses);
    if (block->nodes.front()->op == Op::guard) {
      fail_before_merge(graph, block);
      continue;
    }
    const bool successors_are_plain =
        block->successors[0]->phis.empty() && block->successors[1]->phis.empty();
    // A path that bypasses the block has no phi, so nothing but the branch may need it.
    if (uses[block->phis[0]->id] == 1 && successors_are_plain) thread_block(graph, block);
  }
  analyze_control_flow(graph);
  simplify_phis(graph);
}

}  // namespace fermata::vm::jit
