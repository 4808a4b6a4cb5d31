// Where each value is live and used. A position counts the nodes in the order of the blocks.
#pragma once

#include "jit/ir/bit_set.hpp"
#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

// Whether the allocator has to find a place for the node's result.
inline bool is_value(const Node* node) {
  return node->kind != Kind::none && !node->is(trait::floating) && !node->is_temporary();
}

class Liveness {
  std::pmr::monotonic_buffer_resource arena_;  // For the many short lists of uses.

 public:
  // Gives the values new ids, which are dense.
  explicit Liveness(const Graph& graph);

  struct Use {
    uint32_t position, weight;  // The weight grows with the depth of loops.
  };
  struct Value {
    Node* node;
    uint32_t first, last;        // The value is dead outside these positions.
    std::pmr::vector<Use> uses;  // In order, and without those by states, which need no register.
  };
  struct Extent {
    uint32_t first, last;
    BitSet live_in, live_out;  // The first is without the block's phis.
  };

  std::vector<Value> values;   // By id.
  std::vector<Extent> blocks;  // By index.

  // The most values, general and floating-point, that are live at once.
  std::array<int, 2> pressure_in(const Loop& loop) const;
  // Of all the uses of the value in the loop.
  uint64_t weight_in(const Loop& loop, const Node* value) const;
  // How far off the next use is. Those in the next round of `loop` come before those that follow it.
  uint64_t distance_to_use(const Node* value, uint32_t position, const Loop* loop) const;

 private:
  void number_values(const Graph& graph);
  void find_live_sets(const Graph& graph);
  void find_uses(const Graph& graph);
};

// The input of the successor's phi that comes from `block`, which ends with a jump.
Node* input_from(const Node* phi, const Block* block);

}  // namespace fermata::vm::jit
