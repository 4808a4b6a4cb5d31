// Adds nodes to the parser's current block.
#include <algorithm>

#include "jit/ir/simplify.hpp"
#include "jit/parse/parser.hpp"

namespace fermata::vm::jit {

Node* Parser::add(Node* node) {
  Node* simplest = simplify(graph_, node);
  return simplest == node ? Graph::append(block_, node) : simplest;
}

Node* Parser::add(Op op, Kind kind, std::initializer_list<Node*> inputs) {
  return add(graph_.new_node(op, kind, inputs));
}

Node* Parser::new_conditional(Op op, Condition condition, Node* left, Node* right, Class* klass) {
  Node* node = graph_.new_node(op,
                               op == Op::test    ? Kind::i32
                               : op == Op::guard ? left->kind
                                                 : Kind::none,
                               {left});
  if (right != nullptr) node->inputs.push_back(right);
  node->condition = condition;
  node->klass = klass;
  return node;
}

Node* Parser::guard(Condition condition, Node* left, Node* right, Class* klass, SiteKind kind) {
  Node* node = new_conditional(Op::guard, condition, left, right, klass);
  if (Node* known = add(node); known != node) return known;
  node->state = state_before();
  // If it is still a guard after failing often, compiling again would not help.
  node->site_kind = kind == SiteKind::failed_check && fails_often() ? SiteKind::exception : kind;
  learn_from_condition(*node);
  return node;
}

std::pair<Block*, Block*> Parser::branch(Condition condition, Node* left, Node* right, Class* klass,
                                         float probability) {
  Node* node = simplify(graph_, new_conditional(Op::branch, condition, left, right, klass));
  const std::optional<bool> outcome = decide(*node);
  if (!outcome) return fork(node, probability);
  Block* from = std::exchange(block_, nullptr);
  return {*outcome ? from : nullptr, *outcome ? nullptr : from};
}

std::pair<Block*, Block*> Parser::fork(Node* branch, float probability) {
  Block* from = std::exchange(block_, nullptr);
  Graph::append(from, branch);
  Graph::connect(from, graph_.new_block(from->frequency * probability));
  Graph::connect(from, graph_.new_block(from->frequency * (1 - probability)));
  return {from->successors[0], from->successors[1]};
}

Node* Parser::choose(std::pair<Block*, Block*> ways, FunctionRef<Node*()> if_true,
                     FunctionRef<Node*()> if_false) {
  std::vector<std::pair<Block*, Node*>> results;
  for (const auto& [way, emit] : {std::pair(ways.first, if_true), std::pair(ways.second, if_false)}) {
    block_ = way;
    Node* result = block_ != nullptr ? emit() : nullptr;
    if (block_ != nullptr) results.emplace_back(block_, result->kind != Kind::none ? result : nullptr);
  }
  return join(results);
}

Node* Parser::refine(Node* object, Class* exact_class) {
  Node* refined = add(Op::refine, Kind::reference, {object, add(Op::anchor, Kind::none)});
  refined->known_class = exact_class;
  refined->is_exact = exact_class != nullptr;
  refined->is_non_null = true;
  return refined;
}

void Parser::trap(SiteKind kind) {
  Node* node = add(Op::trap, Kind::none);
  node->state = state_before();
  node->site_kind = kind;
  block_ = nullptr;
}

Node* Parser::access(Op op, const Address& address, std::initializer_list<Node*> values) {
  Node* index = address.index != nullptr ? address.index : graph_.int_constant(0);
  Node* node =
      graph_.new_node(op, op == Op::store ? Kind::none : kind_of(address.type), {address.base, index});
  node->inputs.insert(node->inputs.end(), values);
  node->type = address.type;
  node->value = address.offset;
  node->scale = address.scale;
  node->alias = address.alias;
  if (address.type == Type::reference && address.base->kind == Kind::reference) node->slot = SlotKind::strong;
  return Graph::append(block_, node);
}

Node* Parser::runtime_call(Kind kind, RuntimeFunction function, std::span<Node* const> arguments) {
  Node* node = add(Op::runtime_call, kind);
  node->inputs.assign(arguments.begin(), arguments.end());
  node->value = reinterpret_cast<intptr_t>(function);
  node->state = state_before();
  return node;
}

void Parser::fence(MemoryOrder order) { add(Op::fence, Kind::none)->order = order; }

Node* Parser::narrowed(Node* value, Type type) {
  if (kind_of(type) != Kind::i32 || type == Type::integer) return value;
  if (type == Type::boolean) {
    const auto is_bit = [](const Node* input) {
      return input->is_constant(0) || input->is_constant(1) || input->op == Op::test;
    };
    // The phis of a loop still lack an input.
    const bool is_choice =
        value->op == Op::phi && value->inputs.size() > 1 && std::ranges::all_of(value->inputs, is_bit);
    return is_choice ? value : compute(Op::bit_and, value, graph_.int_constant(1));
  }
  Node* node = graph_.new_node(Op::narrow, Kind::i32, {value});
  node->type = type;
  return add(node);
}

void Parser::push(Node* value) {
  values_.operands[depth_++] = value;
  if (is_wide(value->kind)) values_.operands[depth_++] = nullptr;
}

Node* Parser::pop(Kind kind) {
  depth_ -= is_wide(kind) ? 2 : 1;
  Node* value = values_.operands[depth_];
  if (value == nullptr || value->kind != kind) throw Bailout{"an operand has the wrong type"};
  return value;
}

}  // namespace fermata::vm::jit
