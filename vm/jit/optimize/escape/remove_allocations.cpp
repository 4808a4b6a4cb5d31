// Partial escape analysis. This chooses the allocations to try, and escape/ does the work.
#include <algorithm>

#include "jit/optimize/escape/walk.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

bool is_candidate(const Node* node) {
  constexpr int64_t longest_array = 32;
  if (node->op == Op::box) return true;
  if (node->op == Op::new_object) return node->klass->shape == Shape::plain && !node->klass->has_finalizer;
  return node->op == Op::new_array && node->inputs[0]->is_constant() && node->inputs[0]->value >= 0 &&
         node->inputs[0]->value <= longest_array;
}

bool has_candidate(const Block* block) { return std::ranges::any_of(block->nodes, is_candidate); }

// No state has more virtual objects than there are candidates, so a site can count them all.
std::unique_ptr<EscapeFindings> choose_candidates(Graph& graph) {
  constexpr size_t most = std::numeric_limits<decltype(Site::removed_count)>::max();
  remove_dead_code(graph);  // An unused phi could make its inputs escape.
  auto findings = std::make_unique<EscapeFindings>(graph);
  for (const Block* block : graph.blocks) {
    for (const Node* node : block->nodes) {
      if (is_candidate(node) && graph.removed_objects.size() + findings->candidates.size() < most)
        findings->candidates.insert(node);
    }
  }
  return findings;
}

}  // namespace

// Most allocations always escape, so the first walk is only a rehearsal that finds them. One that is left
// alone may make others escape, but that seldom takes more than another walk to show.
bool remove_allocations(Graph& graph) {
  constexpr int most_walks = 12, most_postponements = 2;
  if (std::ranges::none_of(graph.blocks, has_candidate)) return false;
  std::unique_ptr<EscapeFindings> findings = choose_candidates(graph);
  bool is_rehearsal = true;
  for (int walks = 0; walks < most_walks && !findings->candidates.empty(); ++walks) {
    EscapeWalk walk(graph, *findings, is_rehearsal);
    if (!walk.run()) return false;
    if (is_rehearsal && walks < most_postponements &&
        postpone_merges(graph, walk.costly_merges(), findings->live_values)) {
      findings = choose_candidates(graph);
      continue;
    }
    if (walk.settle() && !is_rehearsal) {
      walk.apply();
      return true;
    }
    is_rehearsal = false;
  }
  return false;
}

}  // namespace fermata::vm::jit
