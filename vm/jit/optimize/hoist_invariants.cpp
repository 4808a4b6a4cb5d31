// A hoisted check may fail although the loop would have ended before reaching it. Then the interpreter runs
// the loop, and the next compilation leaves its checks alone.
#include <algorithm>

#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

bool can_move(const Node& node, const Loop& loop, uint64_t clobbered) {
  if (std::ranges::any_of(node.inputs, [&](const Node* input) { return loop.contains(input); })) return false;
  if (node.op == Op::guard) return loop.header->may_speculate;
  if (node.op != Op::load) return node.is(trait::pure);
  if (node.order != MemoryOrder::plain) return false;
  return node.alias == alias::immutable || (node.alias < alias::count && (clobbered >> node.alias & 1) == 0);
}

void hoist(Graph& graph, const Loop& loop) {
  const uint64_t clobbered = clobbered_by(loop);
  FrameState* entry_state = nullptr;
  for (Block* block : loop.blocks) {
    if (!runs_every_round(block, loop)) continue;
    std::erase_if(block->nodes, [&](Node* node) {
      if (!can_move(*node, loop, clobbered)) return false;
      if (node->op == Op::guard) {
        if (entry_state == nullptr) entry_state = graph.state_on_entry(loop);
        node->state = entry_state;
        node->site_kind = SiteKind::failed_speculation;
      }
      Graph::insert_before_end(loop.preheader(), node);
      return true;
    });
  }
}

}  // namespace

void hoist_invariants(Graph& graph) {
  for (const Loop* loop : graph.loops) hoist(graph, *loop);
}

}  // namespace fermata::vm::jit
