// The graph as text, one node to a line, for -XX:+PrintIR.
#include <fmt/core.h>

#include <bit>

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {
namespace {

#define FERMATA_NAME(name, ...) #name,
constexpr std::string_view op_names[] = {FERMATA_JIT_OPERATIONS(FERMATA_NAME)};
constexpr const char* condition_names[] = {FERMATA_JIT_CONDITIONS(FERMATA_NAME)};
#undef FERMATA_NAME
constexpr const char* kind_names[] = {"", ".i32", ".i64", ".f32", ".f64", ".ref"};

constexpr const char* order_names[] = {"", " opaque", " acquire", " release", " sequential", " publication"};
constexpr const char* slot_names[] = {"", "", " without barrier", " referent", " peeked"};

// Without the underscore that keeps `return_` from being a keyword.
std::string_view name_of(Op op) {
  const std::string_view name = op_names[static_cast<int>(op)];
  return name.substr(0, name.find_last_not_of('_') + 1);
}

std::string name_of(const Node* node) {
  if (node == nullptr) return "_";
  if (node->op == Op::thread) return "thread";
  if (node->op == Op::removed) return fmt::format("removed{}", node->value);
  if (node->op == Op::thread_field) return fmt::format("[thread+{}]", node->value);
  if (!node->is_constant()) return fmt::format("{}{}", node->is_temporary() ? 't' : 'v', node->id);
  switch (node->kind) {
    case Kind::reference:
      return node->value == 0 ? "null" : fmt::format("<{}>", node->known_class->external_name());
    case Kind::f32: return fmt::format("{}f", std::bit_cast<float>(static_cast<int32_t>(node->value)));
    case Kind::f64: return fmt::format("{}d", std::bit_cast<double>(node->value));
    default: return std::to_string(node->value);
  }
}

std::string details_of(const Node& node) {
  std::string text;
  if (is_conditional(node.op)) {
    text += fmt::format(" {}", condition_names[static_cast<int>(node.condition)]);
  }
  if (node.type != Type::nothing) text += fmt::format(" {}", static_cast<char>(node.type));
  const bool holds_address = (node.op >= Op::runtime_call && node.op <= Op::count_down) ||
                             node.op == Op::call_routine || node.op == Op::call_leaf;
  if (node.value != 0 && !holds_address) text += fmt::format(" #{}", node.value);
  if (node.vector != nullptr) text += fmt::format(" {} lanes", node.vector->lanes());
  if (node.scale != 0) text += fmt::format(" *{}", 1 << node.scale);
  if (node.is_array_length) text += " length";
  if (node.klass != nullptr) text += " " + node.klass->external_name();
  if (node.method != nullptr)
    text += fmt::format(" {}::{}", node.method->holder->external_name(), node.method->name);
  return text + order_names[static_cast<int>(node.order)] + slot_names[static_cast<int>(node.slot)];
}

void print(std::string& text, const Node& node) {
  text += node.is_slow ? "    slow: " : "  ";
  if (node.kind != Kind::none) text += name_of(&node) + " = ";
  text += fmt::format("{}{}{}", name_of(node.op), kind_names[static_cast<int>(node.kind)], details_of(node));
  for (const Node* input : node.inputs) text += " " + name_of(input);
  for (const FrameState* state = node.state; state != nullptr; state = state->caller) {
    text += state->removed != nullptr ? fmt::format(" [{} =", name_of(state->removed))
                                      : fmt::format(" [{}@{}", state->method->name, state->bci);
    for (const Node* value : state->values) text += " " + name_of(value);
    text += "]";
  }
  if (node.is(trait::ends_block)) {
    for (const Block* successor : node.block->successors) text += fmt::format(" B{}", successor->index);
  }
  text += "\n";
}

}  // namespace

std::string to_text(const Graph& graph) {
  std::string text;
  for (const Block* block : graph.blocks) {
    text += fmt::format("B{}", block->index);
    if (block->loop != nullptr) text += fmt::format(" in loop B{}", block->loop->header->index);
    if (graph.has_frequencies) text += fmt::format(", {:.3g} times", block->frequency);
    text += "\n";
    for (const Node* phi : block->phis) print(text, *phi);
    for (const Node* node : block->nodes) print(text, *node);
  }
  return text;
}

}  // namespace fermata::vm::jit
