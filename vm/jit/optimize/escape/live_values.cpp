#include "jit/optimize/escape/live_values.hpp"

#include <algorithm>

namespace fermata::vm::jit {

bool LiveValues::is_live(const Node* reference, const Block* block) {
  if (users_.empty()) find_uses();
  const auto [entry, is_new] = live_blocks_.try_emplace(reference);
  if (is_new) entry->second = find_live_blocks(reference);
  return entry->second.contains(block->index);
}

void LiveValues::find_uses() {
  users_.resize(graph_.nodes.size());
  for (const Block* block : graph_.blocks) {
    const auto use = [&](const Node* value) {
      if (value->kind != Kind::reference || value->is(trait::floating) || value->block == block) return;
      std::vector<const Block*>& users = users_[value->id];
      if (users.empty() || users.back() != block) users.push_back(block);
    };
    if (block->is_loop_header()) for_each_value(block->header_state, use);
    for (const Node* node : block->nodes) for_each_use(node, use);
    for (const Block* successor : block->successors) {
      const auto way = std::ranges::find(successor->predecessors, block) - successor->predecessors.begin();
      for (const Node* phi : successor->phis) use(phi->inputs[way]);
    }
  }
}

// Backwards from the uses, up to the definition.
BitSet LiveValues::find_live_blocks(const Node* reference) const {
  BitSet live(graph_.blocks.size());
  for (std::vector<const Block*> pending = users_[reference->id]; !pending.empty();) {
    const Block* block = pending.back();
    pending.pop_back();
    if (block == reference->block || live.contains(block->index)) continue;
    live.add(block->index);
    pending.insert(pending.end(), block->predecessors.begin(), block->predecessors.end());
  }
  return live;
}

}  // namespace fermata::vm::jit
