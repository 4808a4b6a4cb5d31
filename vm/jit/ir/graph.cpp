#include "jit/ir/graph.hpp"

#include <algorithm>

namespace fermata::vm::jit {

Block* Graph::new_block(float frequency) {
  // The bounds keep every ratio of two frequencies finite.
  constexpr float least = 1e-9F, most = 1e12F;
  Block* block = blocks.emplace_back(make<Block>(&arena_));
  block->frequency = std::clamp(frequency, least, most);
  return block;
}

Loop* Graph::new_loop(Block* header) {
  return loops.emplace_back(make<Loop>(header, nullptr, Blocks(&arena_)));
}

Node* Graph::new_node(Op op, Kind kind, std::initializer_list<Node*> inputs) {
  return nodes.emplace_back(make<Node>(Node{.op = op,
                                            .kind = kind,
                                            .id = static_cast<uint32_t>(nodes.size()),
                                            .position = position,
                                            .inputs = Nodes(inputs, &arena_)}));
}

Node* Graph::copy_of(const Node& original) {
  Node* copy = new_node(original.op, original.kind);
  const uint32_t id = copy->id;
  *copy = original;
  copy->id = id;
  return copy;
}

Node* Graph::new_phi(Block* block, Kind kind) {
  Node* phi = block->phis.emplace_back(new_node(Op::phi, kind));
  phi->block = block;
  return phi;
}

FrameState* Graph::new_state(const FrameState& shape, size_t value_count) {
  FrameState* state = states_.emplace_back(make<FrameState>(shape));
  state->values = {std::pmr::polymorphic_allocator<Node*>(&arena_).allocate(value_count), value_count};
  return state;
}

FrameState* Graph::state_on_entry(const Loop& loop, const FrameState& at_top) {
  FrameState* state = new_state(at_top, at_top.values.size());
  if (at_top.removed != nullptr) state->caller = state_on_entry(loop, *at_top.caller);
  std::ranges::transform(at_top.values, state->values.begin(), [&](Node* value) {
    return value != nullptr && value->block == loop.header ? value->inputs[0] : value;
  });
  return state;
}

Node* Graph::constant(Kind kind, int64_t value) {
  if (kind == Kind::i32 || kind == Kind::f32) value = static_cast<int32_t>(value);
  Node*& node = constants_[{kind, value}];
  if (node == nullptr) {
    node = new_node(Op::constant, kind);
    node->value = value;
  }
  return node;
}

Node* Graph::thread() {
  if (thread_ == nullptr) thread_ = new_node(Op::thread, Kind::i64);
  return thread_;
}

Node* Graph::append(Block* block, Node* node) {
  node->block = block;
  return block->nodes.emplace_back(node);
}

Node* Graph::insert_before_end(Block* block, Node* node) {
  node->block = block;
  block->nodes.insert(block->nodes.end() - 1, node);
  return node;
}

void Graph::connect(Block* from, Block* to) {
  from->successors.push_back(to);
  to->predecessors.push_back(from);
}

void Graph::end_with_jump(Block* from, Block* to) {
  append(from, new_node(Op::jump, Kind::none));
  connect(from, to);
}

void Graph::disconnect(Block* from, Block* to) {
  const auto position = std::ranges::find(to->predecessors, from) - to->predecessors.begin();
  to->predecessors.erase(to->predecessors.begin() + position);
  for (Node* phi : to->phis) phi->inputs.erase(phi->inputs.begin() + position);
  std::erase(from->successors, to);
}

void Graph::apply_replacements() {
  for (Block* block : blocks) {
    for (Nodes* list : {&block->phis, &block->nodes}) {
      std::erase_if(*list, [](const Node* node) { return node->replacement != nullptr; });
      for (Node* node : *list) {
        for (Node*& input : node->inputs) input = current(input);
      }
    }
  }
  for (FrameState* state : states_) {
    for (Node*& value : state->values) value = current(value);
  }
}

}  // namespace fermata::vm::jit
