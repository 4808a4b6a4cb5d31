#include "heap/heap.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

// An object that has met no safepoint since it was allocated is young, and no marker has looked at it.
bool is_certainly_young(const Node* node) {
  if (node->op == Op::new_object) return node->klass->instance_size <= large_object_threshold;
  return node->op == Op::new_array && node->inputs[0]->is_constant() &&
         static_cast<uint64_t>(node->inputs[0]->value) < large_object_threshold / 16;
}

// Past this pass a guard's input no longer carries what is known, so its user takes over what it needs.
void note_non_null_input(Node* node) {
  const bool asks = node->op == Op::test || node->op == Op::guard || node->op == Op::branch;
  if (asks && node->condition >= Condition::instance) node->needs_null_test = !node->inputs[0]->is_non_null;
}

}  // namespace

void fix_order(Graph& graph) {
  std::vector<const Node*> fresh_at_end(graph.blocks.size());
  for (Block* block : graph.blocks) {
    const Node* fresh =
        block->predecessors.size() == 1 ? fresh_at_end[block->predecessors[0]->index] : nullptr;
    for (Node* node : block->nodes) {
      note_non_null_input(node);
      if (node->is(trait::safepoint)) fresh = is_certainly_young(node) ? node : nullptr;
      if (node->op == Op::store && node->type == Type::reference && origin_of(node->inputs[0]) == fresh)
        node->needs_barrier = false;
    }
    fresh_at_end[block->index] = fresh;
  }
  for (Block* block : graph.blocks) {
    for (Node*& node : block->nodes) {
      if (node->op != Op::guard && node->op != Op::refine) continue;
      Node* original = node;
      if (node->op == Op::guard) {
        node = graph.copy_of(*original);
        node->kind = Kind::none;
      }
      original->replacement = original->inputs[0];
    }
  }
  graph.apply_replacements();
}

}  // namespace fermata::vm::jit
