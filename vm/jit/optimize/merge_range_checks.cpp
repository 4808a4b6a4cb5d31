// Java code often checks a range for itself, as in   if (i < 0 || i >= a.length) throw ...   Where neither
// test has ever failed, each has become a guard. One unsigned comparison does for both, and is the same as
// the check of an index that may follow, which then goes too.
#include <algorithm>
#include <optional>

#include "jit/ir/simplify.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

// What the parser makes of a branch. Nothing uses its result.
bool is_assumed_bound(const Node& node) {
  return node.op == Op::guard && node.is_measured && node.kind == Kind::i32 &&
         node.condition >= Condition::less && node.condition <= Condition::at_most;
}

bool is_lower_bound(const Node& guard) {
  return guard.condition == Condition::at_least || guard.condition == Condition::greater;
}

// The furthest value that passes, if it is known.
std::optional<int64_t> constant_bound(const Node& guard) {
  if (!guard.inputs[1]->is_constant()) return {};
  const int inward = guard.condition == Condition::greater ? 1 : guard.condition == Condition::less ? -1 : 0;
  return guard.inputs[1]->value + inward;
}

// Whether it is harmless although the first check would have failed. A load with an index may not be.
bool can_precede_check(const Node& node) {
  return node.is(trait::pure) || node.op == Op::guard ||
         (node.op == Op::load && node.order == MemoryOrder::plain && node.alias != alias::unknown &&
          node.inputs[1]->is_constant());
}

// Makes the second guard do the work of both, if it can. What that takes is added to `before`.
bool merge(Graph& graph, const Node& first, Node& second, std::vector<Node*>& before) {
  if (origin_of(first.inputs[0]) != origin_of(second.inputs[0]) ||
      is_lower_bound(first) == is_lower_bound(second))
    return false;
  const Node &lower = is_lower_bound(first) ? first : second, &upper = is_lower_bound(first) ? second : first;
  const std::optional<int64_t> least = constant_bound(lower), most = constant_bound(upper);
  if (least == 0 && upper.condition == Condition::less && origin_of(upper.inputs[1])->is_array_length) {
    second.inputs[1] = upper.inputs[1];
  } else if (least && most && *least <= *most && *most - *least < INT32_MAX) {
    if (*least != 0) {
      second.inputs[0] = before.emplace_back(
          graph.new_node(Op::add, Kind::i32, {second.inputs[0], graph.constant(Kind::i32, -*least)}));
      before.back()->block = second.block;
    }
    second.inputs[1] = graph.constant(Kind::i32, *most - *least + 1);
  } else {
    return false;
  }
  second.condition = Condition::below;
  return true;
}

void merge_in(Graph& graph, Block* block) {
  std::vector<Node*> kept;
  Node* first = nullptr;  // The latest bound, while nothing since has had an effect.
  for (Node* node : block->nodes) {
    const bool is_merged = first != nullptr && is_assumed_bound(*node) && merge(graph, *first, *node, kept);
    kept.push_back(node);
    if (is_merged) {
      // Whichever check fails from there on, the interpreter must make the first one again.
      const auto after_first = kept.erase(std::ranges::find(kept, first));
      for (Node* later : std::span(after_first, kept.end())) {
        if (later->op != Op::guard) continue;
        later->state = first->state;
        later->site_kind = SiteKind::unexpected;
      }
    }
    if (is_assumed_bound(*node)) {
      first = node;
    } else if (is_merged || !can_precede_check(*node)) {
      first = nullptr;
    }
  }
  block->nodes.assign(kept.begin(), kept.end());
}

}  // namespace

void merge_range_checks(Graph& graph) {
  for (Block* block : graph.blocks) merge_in(graph, block);
}

}  // namespace fermata::vm::jit
