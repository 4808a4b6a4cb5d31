// Which references are still needed at the start of a block. Each value is worked out when first asked about.
#pragma once

#include <unordered_map>

#include "jit/ir/bit_set.hpp"
#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

// The graph must not change meanwhile.
class LiveValues {
 public:
  explicit LiveValues(const Graph& graph) : graph_(graph) {}

  // Whether the block, or any after it, uses the value that it had on entry. So never for the block's own
  // phi.
  bool is_live(const Node* reference, const Block* block);

 private:
  void find_uses();
  BitSet find_live_blocks(const Node* reference) const;

  const Graph& graph_;
  std::vector<std::vector<const Block*>> users_;  // By id. A phi uses its input in the predecessor.
  std::unordered_map<const Node*, BitSet> live_blocks_;
};

}  // namespace fermata::vm::jit
