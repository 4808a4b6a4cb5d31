#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

// Past this pass a guard's input no longer carries what is known, so its user takes over what it needs.
void note_non_null_input(Node* node) {
  if (is_conditional(node->op) && is_type_test(node->condition))
    node->needs_null_test = !node->inputs[0]->is_non_null;
}

}  // namespace

void drop_guard_results(Graph& graph) {
  for (Block* block : graph.blocks) {
    block->header_state = nullptr;  // No check will move there any more.
    for (Node*& node : block->nodes) {
      note_non_null_input(node);
      if (node->op != Op::guard && node->op != Op::refine && node->op != Op::box) continue;
      Node* original = node;
      if (node->op == Op::guard) {
        // A node that is replaced is also dropped, so a copy without a result stays behind to do the check.
        node = graph.copy_of(*original);
        node->kind = Kind::none;
      }
      original->replacement = original->inputs[0];
    }
  }
  graph.apply_replacements();
}

}  // namespace fermata::vm::jit
