#include "jit/x86/merge_fences.hpp"

#include <algorithm>

namespace fermata::vm::jit {
namespace {

bool is_monitor_operation(const Node& node) { return node.op == Op::lock || node.op == Op::unlock; }

// A trap counts, as does a check that fails on the way, because the stub that leaves compiled code has a
// fence.
bool is_full_fence(const Node& node) {
  if (node.op == Op::store || node.op == Op::fence) return node.order == MemoryOrder::sequential;
  return (is_access(node.op) && node.op != Op::load) || is_monitor_operation(node) || node.op == Op::trap;
}

// Whether it is, or may lead to, a load by which threads communicate.
bool needs_stores_visible(const Node& node) {
  if (node.op == Op::load || node.op == Op::fence) return node.synchronizes();
  return node.is(trait::calls | trait::calls_leaf | trait::clobbers_memory) || node.op == Op::runtime_call ||
         node.op == Op::return_ || node.op == Op::throw_;
}

class FenceSearch {
 public:
  // Whether every way from the block's node at `position` comes to a fence in time.
  bool finds_fences(const Block& block, size_t position) {
    for (Node* node : std::span(block.nodes).subspan(position)) {
      if (is_full_fence(*node)) {
        fences.push_back(node);
        return true;
      }
      if (needs_stores_visible(*node) || ++nodes_seen_ > most_nodes) return false;
    }
    return std::ranges::all_of(block.successors, [this](const Block* next) {
      if (next->is_loop_header()) return false;
      if (std::ranges::find(blocks_seen_, next) != blocks_seen_.end()) return true;
      blocks_seen_.push_back(next);
      return finds_fences(*next, 0);
    });
  }

  std::vector<Node*> fences;

 private:
  static constexpr size_t most_nodes = 200;  // Keeps the pass linear.

  size_t nodes_seen_ = 0;
  std::vector<const Block*> blocks_seen_;
};

}  // namespace

// A store may count on a later one that then loses its own fence. Both have the fence that the later one
// found.
void merge_fences(Graph& graph) {
  for (const Block* block : graph.blocks) {
    for (size_t position = 0; position < block->nodes.size(); ++position) {
      Node& store = *block->nodes[position];
      if (store.op != Op::store || store.order != MemoryOrder::sequential) continue;
      FenceSearch search;
      if (!search.finds_fences(*block, position + 1)) continue;
      store.order = MemoryOrder::release;
      for (Node* fence : search.fences) {
        if (is_monitor_operation(*fence)) fence->order = MemoryOrder::sequential;
      }
    }
  }
}

}  // namespace fermata::vm::jit
