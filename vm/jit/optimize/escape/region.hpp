// A piece of the graph after a merge, and how each way into it gets a copy of its own.
#pragma once

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

// The code from a merge to where its objects have ended. It is entered only at the merge. It has no
// loop, unless the merge is the header.
struct Region {
  std::vector<Block*> blocks{};  // The merge first, and each after its predecessors.
  Block* exit = nullptr;         // Where all ways meet again that do not leave the method.
  // If only the region leads to the exit, that is also its last block, but with only this many of its nodes.
  std::optional<size_t> head_of_exit{};
  std::unordered_set<const Node*> names{};

  std::span<Node* const> nodes_of(const Block* block) const {
    return std::span(block->nodes).first(block == exit ? head_of_exit.value_or(0) : block->nodes.size());
  }
  bool has_name_among(std::span<Node* const> values) const {
    return std::ranges::any_of(values, [&](const Node* value) { return names.contains(value); });
  }
};

inline bool renames(const Node& node) { return node.op == Op::guard || node.op == Op::refine; }

// For a loop, one copy is the first round and the other the remaining loop. The original blocks are left
// unreachable, and some of their nodes replaced.
void copy_for_each_way(Graph& graph, const Region& region);

}  // namespace fermata::vm::jit
