// Java's int arithmetic wraps around. But where slope * counter + offset, taken as a long, is within the
// range of an int, that is what Java computes. So the bounds can be worked out with longs.
#include "jit/optimize/safe_range.hpp"

#include "jit/ir/simplify.hpp"

namespace fermata::vm::jit {
namespace {

constexpr int64_t steepest_slope = 1024;

}  // namespace

SafeRange::SafeRange(Graph& graph, const Loop& loop, Node* counter)
    : graph_(graph),
      loop_(loop),
      counter_(counter),
      least_(graph.long_constant(INT32_MIN)),
      most_(graph.long_constant(INT32_MAX)),
      is_open_(graph.int_constant(1)) {}

Node* SafeRange::emit(Op op, Node* left, Node* right) {
  return insert_simplified(graph_, loop_.preheader(), graph_.new_node(op, left->kind, {left, right}));
}

Node* SafeRange::widened(Node* value, int64_t addend) {
  Node* wide = insert_simplified(graph_, loop_.preheader(), graph_.new_node(Op::convert, Kind::i64, {value}));
  return emit(Op::add, wide, graph_.long_constant(addend));
}

std::optional<SafeRange::Linear> SafeRange::linear_form_of(Node* value) {
  value = origin_of(value);
  if (value->kind != Kind::i32) return {};
  if (value == counter_) return Linear{1, graph_.int_constant(0)};
  if (!loop_.contains(value)) return Linear{0, value};
  if (const auto known = forms_.find(value); known != forms_.end()) return known->second;
  std::optional<Linear> form = analyze(value);
  if (form && std::abs(form->slope) > steepest_slope) form.reset();
  return forms_[value] = form;
}

std::optional<SafeRange::Linear> SafeRange::analyze(Node* value) {
  const Op op = value->op;
  const bool is_sum = op == Op::add || op == Op::subtract;
  const bool is_scaled = (op == Op::multiply || op == Op::shift_left) && value->inputs[1]->is_constant();
  const std::optional<Linear> left = is_sum || is_scaled ? linear_form_of(value->inputs[0]) : std::nullopt;
  const std::optional<Linear> right = left ? linear_form_of(value->inputs[1]) : std::nullopt;
  if (!left || !right) return {};
  const int64_t constant = value->inputs[1]->value;
  const int64_t slope = op == Op::add        ? left->slope + right->slope
                        : op == Op::subtract ? left->slope - right->slope
                        : op == Op::multiply ? left->slope * constant
                                             : left->slope * (int64_t{1} << (constant & 31));
  return Linear{slope, emit(op, left->offset, right->offset)};
}

std::optional<int64_t> SafeRange::slope_of(Node* value) {
  const std::optional<Linear> form = linear_form_of(value);
  return form ? std::optional(form->slope) : std::nullopt;
}

// Division rounds towards zero, so the dividend is first made positive.
Node* SafeRange::divide_down(Node* dividend, int64_t divisor) {
  constexpr int64_t beyond_any = int64_t{1} << 34;
  Node* positive = emit(Op::add, dividend, graph_.long_constant(beyond_any * divisor));
  return emit(Op::add, emit(Op::divide, positive, graph_.long_constant(divisor)),
              graph_.long_constant(-beyond_any));
}

// Both bounds are longs. No value between them may lie outside the range of an int.
bool SafeRange::confine(Node* value, Node* least, Node* most) {
  const std::optional<Linear> form = linear_form_of(value);
  if (!form || form->slope == 0) return false;
  // Of the counter times the size of the slope.
  Node* const offset = widened(form->offset);
  Node* low = form->slope > 0 ? emit(Op::subtract, least, offset) : emit(Op::subtract, offset, most);
  Node* high = form->slope > 0 ? emit(Op::subtract, most, offset) : emit(Op::subtract, offset, least);
  const int64_t size = std::abs(form->slope);
  least_ = emit(Op::maximum, least_, divide_down(emit(Op::add, low, graph_.long_constant(size - 1)), size));
  most_ = emit(Op::minimum, most_, divide_down(high, size));
  return true;
}

// Null if the value may differ from round to round.
Node* SafeRange::invariant_copy_of(Node* value) {
  if (!loop_.contains(value)) return value;
  const std::optional<Linear> form = linear_form_of(value);
  return form && form->slope == 0 ? form->offset : nullptr;
}

bool SafeRange::include_invariant_test(const Node& conditional, bool holds) {
  // These read their object, which only the way to them may have shown not to be null.
  const Condition positive =
      is_negated(conditional.condition) ? opposite(conditional.condition) : conditional.condition;
  if (positive == Condition::exactly || positive >= Condition::storable) return false;
  Node* test = graph_.new_node(Op::test, Kind::i32);
  for (Node* input : conditional.inputs) {
    if (test->inputs.emplace_back(invariant_copy_of(input)) == nullptr) return false;
  }
  test->condition = conditional.condition;
  test->klass = conditional.klass;
  test->value = conditional.value;
  if (!holds) invert(*test);
  is_open_ = emit(Op::bit_and, is_open_, insert_simplified(graph_, loop_.preheader(), test));
  return true;
}

bool SafeRange::include_branch(const Node& branch) {
  constexpr float nearly_always = 0.9F;
  const bool holds = usually_holds(branch);
  return branch.block->successors[holds ? 0 : 1]->frequency >= nearly_always * branch.block->frequency &&
         include_invariant_test(branch, holds);
}

bool SafeRange::include_guard(const Node& guard) {
  if (include_invariant_test(guard, true)) return true;
  if (guard.inputs[0]->kind != Kind::i32) return false;
  Node *value = guard.inputs[0], *limit = origin_of(guard.inputs[1]);
  Condition condition = guard.condition;
  if (loop_.contains(limit) && condition < Condition::below) {
    limit = origin_of(std::exchange(value, limit));
    condition = mirrored(condition);
  }
  if (loop_.contains(limit)) return false;
  Node *const lowest = graph_.long_constant(INT32_MIN), *const highest = graph_.long_constant(INT32_MAX);
  switch (condition) {
    case Condition::less: return confine(value, lowest, widened(limit, -1));
    case Condition::at_most: return confine(value, lowest, widened(limit));
    case Condition::greater: return confine(value, widened(limit, 1), highest);
    case Condition::at_least: return confine(value, widened(limit), highest);
    case Condition::below: return confine(value, graph_.long_constant(0), widened(limit, -1));
    default: return false;
  }
}

bool SafeRange::include(Node* node) {
  const bool widens = node->op == Op::convert && node->kind == Kind::i64;
  const bool is_safe =
      widens ? confine(node->inputs[0], graph_.long_constant(INT32_MIN), graph_.long_constant(INT32_MAX))
      : node->op == Op::guard
          ? include_guard(*node)
          : node->op == Op::branch && node != loop_.header->end() && include_branch(*node);
  if (is_safe) included_.insert(node);
  return is_safe;
}

}  // namespace fermata::vm::jit
