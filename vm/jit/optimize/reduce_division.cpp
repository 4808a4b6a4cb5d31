// After Granlund and Montgomery, "Division by invariant integers using multiplication" (1994), section 5.
#include <algorithm>
#include <bit>

#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

class Reducer {
 public:
  Reducer(Graph& graph, Block* block) : graph_(graph), block_(block) {}

  void run() {
    const std::vector<Node*> nodes(block_->nodes.begin(), block_->nodes.end());
    block_->nodes.clear();
    for (Node* node : nodes) {
      if (!is_reducible(node)) {
        block_->nodes.push_back(node);
        continue;
      }
      graph_.position = node->position;
      Node *dividend = node->inputs[0], *result = quotient(dividend, node->inputs[1]->value);
      if (node->op == Op::remainder)
        result = emit(Op::subtract, dividend, emit(Op::multiply, result, node->inputs[1]));
      node->replacement = result;
      graph_.position = {};
    }
  }

  static bool is_reducible(const Node* node) {
    return (node->op == Op::divide || node->op == Op::remainder) && !is_float(node->kind) &&
           node->inputs[1]->is_constant() && node->inputs[1]->value > 1;
  }

 private:
  Node* emit(Op op, Node* left, Node* right) {
    return Graph::append(block_, graph_.new_node(op, left->kind, {left, right}));
  }
  Node* shift(Op op, Node* value, int distance) { return emit(op, value, graph_.int_constant(distance)); }
  Node* convert(Kind kind, Node* value) {
    return Graph::append(block_, graph_.new_node(Op::convert, kind, {value}));
  }

  // A shift rounds down and Java rounds towards zero, so a negative dividend needs a correction: `sign` is -1
  // for one, and otherwise 0.
  Node* quotient(Node* dividend, uint64_t divisor) {
    const int width = dividend->kind == Kind::i32 ? 32 : 64, log = std::bit_width(divisor - 1);
    Node* sign = shift(Op::shift_right, dividend, width - 1);
    if (std::has_single_bit(divisor)) {
      return shift(Op::shift_right, emit(Op::add, dividend, shift(Op::shift_unsigned, sign, width - log)),
                   log);
    }
    Node* factor = graph_.long_constant(
        static_cast<int64_t>((static_cast<unsigned __int128>(1) << (width + log - 1)) / divisor + 1));
    // A long's factor has 64 bits and reads as negative, which adding the dividend makes up for.
    Node* rounded_down =
        width == 32
            ? convert(Kind::i32, shift(Op::shift_right,
                                       emit(Op::multiply, convert(Kind::i64, dividend), factor), 31 + log))
            : shift(Op::shift_right, emit(Op::add, emit(Op::multiply_high, dividend, factor), dividend),
                    log - 1);
    return emit(Op::subtract, rounded_down, sign);
  }

  Graph& graph_;
  Block* block_;
};

}  // namespace

void reduce_division(Graph& graph) {
  bool changed = false;
  for (Block* block : graph.blocks) {
    if (std::ranges::none_of(block->nodes, Reducer::is_reducible)) continue;
    Reducer(graph, block).run();
    changed = true;
  }
  if (changed) graph.apply_replacements();
}

}  // namespace fermata::vm::jit
