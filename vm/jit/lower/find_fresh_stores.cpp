// A small object that has met no safepoint since it was allocated is young, so a store into it needs no
// barrier.
#include "heap/spaces/spaces.hpp"
#include "jit/lower/lower.hpp"

namespace fermata::vm::jit {
namespace {

bool allocates_small_object(const Node& node) {
  if (node.op == Op::new_object) return node.klass->instance_size <= large_object_threshold;
  return node.op == Op::new_array && node.inputs[0]->is_constant() && node.inputs[0]->value >= 0 &&
         node.klass->array_size(node.inputs[0]->value) <= large_object_threshold;
}

}  // namespace

// An allocation is itself a safepoint, so at most one object is fresh at a time.
void find_fresh_stores(Graph& graph) {
  std::vector<const Node*> fresh_at_end(graph.blocks.size());
  for (const Block* block : graph.blocks) {
    const Node* fresh =
        block->predecessors.size() == 1 ? fresh_at_end[block->predecessors[0]->index] : nullptr;
    for (Node* node : block->nodes) {
      if (node->is(trait::safepoint)) fresh = allocates_small_object(*node) ? node : nullptr;
      if (node->op == Op::store && node->slot == SlotKind::strong && origin_of(node->inputs[0]) == fresh)
        node->slot = SlotKind::fresh;
    }
    fresh_at_end[block->index] = fresh;
  }
}

}  // namespace fermata::vm::jit
