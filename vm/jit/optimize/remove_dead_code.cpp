#include "jit/ir/bit_set.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

// An array may turn out to have a negative length, and an access with a state may fault.
bool matters_in_itself(const Node& node) {
  if (node.op == Op::load) return node.state != nullptr || node.order != MemoryOrder::plain;
  return !node.is(trait::pure) && node.op != Op::anchor && node.op != Op::parameter &&
         node.op != Op::new_object;
}

}  // namespace

void remove_dead_code(Graph& graph) {
  BitSet needed(graph.nodes.size());
  std::vector<const Node*> pending;
  const auto need = [&](const Node* node) {
    if (needed.contains(node->id)) return;
    needed.add(node->id);
    pending.push_back(node);
  };
  for (const Block* block : graph.blocks) {
    for (const Node* node : block->nodes) {
      if (matters_in_itself(*node)) need(node);
    }
    if (block->is_loop_header()) for_each_value(block->header_state, need);
  }
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    for_each_use(node, need);
  }
  for (Block* block : graph.blocks) {
    for (Nodes* list : {&block->phis, &block->nodes})
      std::erase_if(*list, [&](const Node* node) { return !needed.contains(node->id); });
  }
}

}  // namespace fermata::vm::jit
