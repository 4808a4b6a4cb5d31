#include "jit/ir/simplify.hpp"

#include <algorithm>
#include <bit>

#include "support/arithmetic.hpp"

namespace fermata::vm::jit {
namespace {

template <typename T>
std::optional<int64_t> fold_integers(Op op, T left, T right) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto a = static_cast<Unsigned>(left), b = static_cast<Unsigned>(right);
  const int distance = static_cast<int>(b % (8 * sizeof(T)));
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return b != 0 ? std::optional<int64_t>(java_divide(left, right)) : std::nullopt;
    case Op::remainder: return b != 0 ? std::optional<int64_t>(java_remainder(left, right)) : std::nullopt;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shift_left: return a << distance;
    case Op::shift_right: return left >> distance;
    case Op::shift_unsigned: return a >> distance;
    case Op::minimum: return std::min(left, right);
    case Op::maximum: return std::max(left, right);
    case Op::negate: return 0 - a;
    case Op::compare: return java_compare(left, right);
    case Op::leading_zeros: return std::countl_zero(a);
    case Op::trailing_zeros: return std::countr_zero(a);
    case Op::count_bits: return std::popcount(a);
    default: return {};
  }
}

// The bits of the result, if all inputs are constants. Floating-point arithmetic is left to run time.
std::optional<int64_t> fold(const Node& node) {
  if (node.inputs.empty() ||
      !std::ranges::all_of(node.inputs, [](const Node* input) { return input->is_constant(); }))
    return {};
  const int64_t left = node.inputs.front()->value, right = node.inputs.back()->value;
  const Kind from = node.inputs[0]->kind;
  if (node.op == Op::reinterpret) return left;
  if (from != Kind::i32 && from != Kind::i64) return {};
  if (node.op == Op::narrow) {
    return node.type == Type::byte        ? static_cast<int8_t>(left)
           : node.type == Type::character ? static_cast<uint16_t>(left)
                                          : static_cast<int16_t>(left);
  }
  if (node.op == Op::convert) {
    return node.kind == Kind::f64   ? std::bit_cast<int64_t>(static_cast<double>(left))
           : node.kind == Kind::f32 ? std::bit_cast<int32_t>(static_cast<float>(left))
                                    : left;
  }
  return from == Kind::i32 ? fold_integers(node.op, static_cast<int32_t>(left), static_cast<int32_t>(right))
                           : fold_integers(node.op, left, right);
}

struct Range {
  int64_t low, high;
};

// Of an int, from its own operation alone.
Range range_of(Node* node) {
  // Such a guard checks an index against a length.
  if (node->op == Op::guard && node->condition == Condition::below) return {0, INT32_MAX};
  node = origin_of(node);
  const Node* last = node->inputs.empty() ? node : node->inputs.back();
  if (node->is_constant()) return {node->value, node->value};
  if (node->op == Op::test) return {0, 1};
  if (node->op == Op::bit_and && last->is_constant() && last->value >= 0) return {0, last->value};
  if (node->op == Op::add && last->is_constant()) {
    const Range term = range_of(node->inputs[0]);
    if (term.low + last->value >= INT32_MIN && term.high + last->value <= INT32_MAX)
      return {term.low + last->value, term.high + last->value};
  }
  if ((node->op == Op::minimum || node->op == Op::maximum) && last->is_constant()) {
    const Range other = range_of(node->inputs[0]);
    const auto limited = [&](int64_t value) {
      return node->op == Op::minimum ? std::min(value, last->value) : std::max(value, last->value);
    };
    return {limited(other.low), limited(other.high)};
  }
  if (node->op == Op::shift_unsigned && last->is_constant() && (last->value & 31) != 0)
    return {0, UINT32_MAX >> (last->value & 31)};
  if (node->op == Op::load || node->op == Op::narrow) {
    if (node->type == Type::character) return {0, UINT16_MAX};
    if (node->type == Type::byte) return {INT8_MIN, INT8_MAX};
    if (node->type == Type::short_integer) return {INT16_MIN, INT16_MAX};
    if (node->is_array_length) return {0, INT32_MAX};
  }
  return {INT32_MIN, INT32_MAX};
}

// With a constant on the right.
Node* simplify_with_constant(Graph& graph, Node* node) {
  Node* left = node->inputs[0];
  const int64_t right = node->inputs[1]->value;
  const auto rewrite = [&](Op op, Node* first, Kind kind, uint64_t second) {
    node->op = op;
    node->inputs = {first, graph.constant(kind, static_cast<int64_t>(second))};
    return simplify(graph, node);
  };
  switch (node->op) {
    case Op::subtract: return rewrite(Op::add, left, node->kind, 0 - static_cast<uint64_t>(right));
    case Op::add:
      if (left->op != Op::add || !left->inputs[1]->is_constant()) return right == 0 ? left : node;
      return rewrite(Op::add, left->inputs[0], node->kind,
                     static_cast<uint64_t>(right) + left->inputs[1]->value);
    case Op::multiply:
      if (right <= 0 || !std::has_single_bit<uint64_t>(right)) return right == 0 ? node->inputs[1] : node;
      return rewrite(Op::shift_left, left, Kind::i32, std::countr_zero<uint64_t>(right));
    case Op::divide: return right == 1 ? left : node;
    case Op::bit_and: {
      const Range range = node->kind == Kind::i32 ? range_of(left) : Range{-1, 0};
      // A mask of low bits changes nothing in a value that has no others.
      const bool keeps_all =
          range.low >= 0 && range.high <= right && std::has_single_bit<uint64_t>(right + uint64_t{1});
      return right == 0 ? node->inputs[1] : right == -1 || keeps_all ? left : node;
    }
    case Op::bit_or:
    case Op::bit_xor: return right == 0 ? left : node;
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_unsigned: return (right & (node->kind == Kind::i32 ? 31 : 63)) == 0 ? left : node;
    default: return node;
  }
}

// An offset that is a long cannot wrap around differently from an address. So a constant in it
// can move into the access.
void simplify_address(Node* access) {
  constexpr int64_t furthest = 1 << 24;
  const Node* index = access->inputs[1];
  if (index->kind != Kind::i64 || index->op != Op::add || !index->inputs[1]->is_constant() ||
      access->scale != 0)
    return;
  const int64_t constant = index->inputs[1]->value;
  if (constant < -furthest || constant > furthest || std::abs(access->value) > furthest) return;
  access->value += constant;
  access->inputs[1] = index->inputs[0];
}

// Looks through a comparison or a test whose result is only compared with 0.
void simplify_condition(Node* node) {
  if (node->condition >= Condition::below) return;
  // A guard's result is its first input.
  if (node->op == Op::guard) return;
  if (node->inputs[0]->is_constant() && !node->inputs[1]->is_constant()) {
    std::swap(node->inputs[0], node->inputs[1]);
    node->condition = mirrored(node->condition);
  }
  const Node* inner = node->inputs[0];
  if (!node->inputs[1]->is_constant(0)) return;
  if (inner->op == Op::compare) {
    const bool unordered_is_less = inner->value < 0;
    const bool unordered_is_greater = inner->value > 0;
    // By condition, from equal to at_most: whether it holds of what the comparison gives for NaN.
    const bool outcomes[] = {
        false, true, unordered_is_less, unordered_is_greater, unordered_is_greater, unordered_is_less};
    node->value = is_float(inner->inputs[0]->kind) && outcomes[static_cast<int>(node->condition)] ? 1 : 0;
    node->inputs.assign(inner->inputs.begin(), inner->inputs.end());
  } else if (inner->op == Op::test && node->condition <= Condition::not_equal) {
    const bool inverts = node->condition == Condition::equal;
    node->condition = inner->condition;
    node->klass = inner->klass;
    node->value = inner->value;
    node->inputs.assign(inner->inputs.begin(), inner->inputs.end());
    if (inverts) invert(*node);
  }
}

std::optional<bool> is_less(Range left, Range right) {
  if (left.high < right.low) return true;
  return left.low >= right.high ? std::optional(false) : std::nullopt;
}

std::optional<bool> decide_numbers(Condition condition, Node* left, Node* right) {
  if (origin_of(left) == origin_of(right)) return condition == Condition::equal;
  const auto range = [](Node* node) {
    return node->kind == Kind::i32 ? range_of(node)
           : node->is_constant()   ? Range{node->value, node->value}
                                   : Range{INT64_MIN, INT64_MAX};
  };
  const Range a = range(left), b = range(right);
  switch (condition) {
    case Condition::equal: return a.high < b.low || b.high < a.low ? std::optional(false) : std::nullopt;
    case Condition::less: return is_less(a, b);
    case Condition::greater: return is_less(b, a);
    default: return a.low >= 0 && b.low >= 0 ? is_less(a, b) : std::nullopt;
  }
}

std::optional<bool> decide_identity(Node* left, Node* right) {
  if (origin_of(left) == origin_of(right)) return true;
  const bool differ = (left->is_constant() && right->is_constant()) ||
                      (left->is_constant(0) && right->is_non_null) ||
                      (right->is_constant(0) && left->is_non_null);
  return differ ? std::optional(false) : std::nullopt;
}

// For an object that is not null.
std::optional<bool> decide_subtype(const Node& object, const Class* klass) {
  if (klass->super == nullptr) return true;  // Object.
  if (object.known_class == nullptr) return {};
  if (object.known_class->is_subtype_of(klass)) return true;
  return object.is_exact ? std::optional(false) : std::nullopt;
}

// For the first of each pair of conditions.
std::optional<bool> decide_positive(const Node& node, Condition condition) {
  Node* left = node.inputs[0];
  if (is_float(left->kind) || is_overflow_test(condition) || condition == Condition::subclass) return {};
  if (left->kind != Kind::reference) return decide_numbers(condition, left, node.inputs[1]);
  if (condition == Condition::equal) return decide_identity(left, node.inputs[1]);
  if (left->is_constant(0)) return condition == Condition::castable || condition == Condition::storable;
  if (condition == Condition::exactly)
    return left->is_exact ? std::optional(left->known_class == node.klass) : std::nullopt;
  if (condition == Condition::storable) {
    const Node* array = node.inputs[1];
    const Node* source = origin_of(left);
    // What has been read from an array fits into it.
    const bool is_own_element = source->op == Op::load && source->scale != 0 &&
                                origin_of(source->inputs[0]) == origin_of(node.inputs[1]);
    const bool fits = array->is_exact && array->known_class->is_array() &&
                      decide_subtype(*left, array->known_class->component) == true;
    return is_own_element || fits ? std::optional(true) : std::nullopt;
  }
  const std::optional<bool> is_subtype = decide_subtype(*left, node.klass);
  const bool if_null = condition == Condition::castable;
  return left->is_non_null || is_subtype == if_null ? is_subtype : std::nullopt;
}

}  // namespace

std::optional<bool> decide(const Node& node) {
  const bool is_negative = is_negated(node.condition);
  const std::optional<bool> outcome =
      decide_positive(node, is_negative ? opposite(node.condition) : node.condition);
  return outcome ? std::optional(*outcome != is_negative) : std::nullopt;
}

void fold_branch(Block* block, bool holds) {
  Graph::disconnect(block, block->successors[holds ? 1 : 0]);
  block->end()->op = Op::jump;
  block->end()->inputs.clear();
}

void invert(Node& node) {
  node.condition = opposite(node.condition);
  if (is_float(node.inputs[0]->kind)) node.value ^= 1;
}

void learn_from_condition(Node& guard) {
  guard.know_as_much_as(*guard.inputs[0]);
  if (guard.kind != Kind::reference) return;
  const Condition condition = guard.condition;
  guard.is_non_null |= condition == Condition::instance ||
                       (condition == Condition::not_equal && guard.inputs[1]->is_constant(0));
  const bool shows_class =
      condition == Condition::instance || condition == Condition::castable || condition == Condition::exactly;
  if (!shows_class || guard.is_exact || guard.klass->is_interface()) return;
  guard.known_class = guard.klass;
  guard.is_exact = condition == Condition::exactly || (guard.klass->element()->is_final());
}

// Behind a cast that is certain to fail, the load may be of another class's field.
Node* number_in_box(Node* object, Kind kind) {
  const Node* origin = origin_of(object);
  return origin->op == Op::box && origin->inputs[1]->kind == kind ? origin->inputs[1] : nullptr;
}

Node* simplify(Graph& graph, Node* node) {
  if (is_conditional(node->op)) {
    simplify_condition(node);
    const std::optional<bool> outcome = decide(*node);
    if (node->op == Op::guard) return outcome == true ? node->inputs[0] : node;
    return node->op == Op::test && outcome ? graph.int_constant(*outcome ? 1 : 0) : node;
  }
  if (node->is_array_length && origin_of(node->inputs[0])->op == Op::new_array) {
    return origin_of(node->inputs[0])->inputs[0];
  }
  if (node->op == Op::load && node->alias < alias::field_count) {
    if (Node* number = number_in_box(node->inputs[0], node->kind)) return number;
  }
  if (is_access(node->op)) simplify_address(node);
  if (!node->is(trait::pure) || node->op == Op::refine || node->op == Op::box || node->inputs.empty())
    return node;
  Node* first = node->inputs[0];
  if (node->op == Op::class_of)
    return first->is_exact ? graph.long_constant(reinterpret_cast<intptr_t>(first->known_class)) : node;
  if (const auto folded = fold(*node)) return graph.constant(node->kind, *folded);
  if (node->op == Op::narrow && (first->op == Op::load || first->op == Op::narrow) &&
      first->type == node->type)
    return first;
  if (node->op == Op::reinterpret && first->op == Op::reinterpret) return first->inputs[0];
  // (int) (long) x is x.
  if (node->op == Op::convert && node->kind == Kind::i32 && first->op == Op::convert &&
      first->kind == Kind::i64 && first->inputs[0]->kind == Kind::i32) {
    return first->inputs[0];
  }
  // A constant goes on the right, so that all later stages need look only there.
  if (node->is(trait::commutative) && first->is_constant()) std::swap(node->inputs[0], node->inputs[1]);
  const bool has_constant =
      node->inputs.size() == 2 && node->inputs[1]->is_constant() && !is_float(node->inputs[1]->kind);
  return has_constant ? simplify_with_constant(graph, node) : node;
}

Node* insert_simplified(Graph& graph, Block* block, Node* node) {
  Node* simplest = simplify(graph, node);
  return simplest == node ? Graph::insert_before_end(block, node) : simplest;
}

}  // namespace fermata::vm::jit
