// Copies nodes with their states, in an order in which values come before their uses. Each copy uses the
// earlier copies in place of their originals.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

class NodeCopier {
 public:
  explicit NodeCopier(Graph& graph) : graph_(graph) {}

  // The value itself, unless it has been copied or substituted.
  Node* of(Node* value) const {
    const auto known = values_.find(value);
    return known != values_.end() ? known->second : value;
  }
  Node* substitute(const Node* original, Node* value) { return values_[original] = value; }

  // The caller puts it in a block.
  Node* copy_node(const Node& node) {
    Node* copy = graph_.copy_of(node);
    for (Node*& input : copy->inputs) input = of(input);
    copy->state = copy_state(node.state);
    return substitute(&node, copy);
  }

  FrameState* copy_state(const FrameState* state) {
    if (state == nullptr) return nullptr;
    if (const auto known = states_.find(state); known != states_.end()) return known->second;
    FrameState* copy = graph_.new_state(*state, state->values.size());
    copy->caller = copy_state(state->caller);
    std::ranges::transform(state->values, copy->values.begin(), [&](Node* value) { return of(value); });
    return states_[state] = copy;
  }

  void forget() {
    values_.clear();
    states_.clear();
  }

 private:
  Graph& graph_;
  std::unordered_map<const Node*, Node*> values_;
  std::unordered_map<const FrameState*, FrameState*> states_;
};

}  // namespace fermata::vm::jit
