// The nodes that make a virtual object real, with all that it refers to.
//
// Those that may stop get the block's resume state, in which the objects are still virtual. If the frame is
// deoptimized there, the interpreter gets objects of its own, and those made so far are garbage.
#include "jit/callbacks/boxes.hpp"
#include "jit/optimize/escape/walk.hpp"

namespace fermata::vm::jit {

struct EscapeWalk::Assembly {
  Block* block;
  std::unordered_set<const Node*> begun{};
  Values finished{};
  std::vector<std::pair<Node*, size_t>> late_parts{};  // Those that close a cycle, with their objects.
};

Node* EscapeWalk::materialize(Node* node, Block* block) {
  Node* value = value_of(node, block);
  if (!is_virtual(value)) return value;
  Assembly assembly{block};
  assemble(assembly, value);
  for (const auto& [object, part] : assembly.late_parts) add_store(object, part, block);
  // Any constructor's own fence has come too early for these stores.
  add(block, graph_.new_node(Op::fence, Kind::none))->order = MemoryOrder::publication;
  Outcome& outcome = outcome_of(block);
  for (Node* object : assembly.finished) {
    const Contents& contents = outcome.objects.at(object);
    for (int left = contents.locks; left > 0; --left)
      add(block, graph_.new_node(Op::lock, Kind::none, {contents.real}))->state = outcome.resume_state;
  }
  return value_of(value, block);
}

// Its parts come first, so that no safepoint lies between an object and its stores, and they need no barrier.
void EscapeWalk::assemble(Assembly& assembly, Node* object) {
  Block* block = assembly.block;
  Outcome& outcome = outcome_of(block);
  const Identity& identity = identity_of(object);
  Contents& contents = outcome.objects.at(object);
  assembly.begun.insert(object);
  for (Node* part : contents.parts) {
    Node* value = value_of(part, block);
    if (is_virtual(value) && !assembly.begun.contains(value)) assemble(assembly, value);
  }
  contents.real = add_allocation(*identity.layout, object, block);
  for (size_t part = 0; part < contents.parts.size() && !identity.layout->is_box(); ++part) {
    if (is_virtual(value_of_part(object, part, block))) {
      assembly.late_parts.emplace_back(object, part);
    } else {
      add_store(object, part, block);
    }
  }
  assembly.finished.push_back(object);
  outcome.materializations.push_back({&identity, outcome.resume_state != nullptr});
  ++materialized_count_;
}

Node* EscapeWalk::add_allocation(const Layout& layout, Node* object, Block* block) {
  const RemovedObject& shape = layout.shape;
  Node* real = graph_.new_node(shape.klass->is_array() ? Op::new_array : Op::new_object, Kind::reference);
  if (layout.is_box()) {
    const auto address = [&](const Class* klass) {
      return graph_.long_constant(reinterpret_cast<intptr_t>(klass));
    };
    real->op = Op::runtime_call;
    real->value = reinterpret_cast<intptr_t>(box_number);
    real->inputs = {address(shape.klass), address(shape.box_cache), value_of_part(object, 0, block)};
  } else {
    real->klass = shape.klass;
    if (real->op == Op::new_array) real->inputs = {graph_.int_constant(shape.length)};
  }
  real->know_as_much_as(*object);
  real->state = outcome_of(block).resume_state;
  return add(block, real);
}

// It has the form of the program's own accesses, so that value numbering can answer their loads.
void EscapeWalk::add_store(Node* object, size_t part, Block* block) {
  Node* value = value_of_part(object, part, block);
  if (value->is_constant(0)) return;
  const Layout& layout = *identity_of(object).layout;
  const auto [offset, type] = layout.shape.parts[part];
  const bool is_element = layout.shape.klass->is_array();
  const uint32_t start = is_element ? Object::elements_offset : offset;
  const uint8_t scale = is_element ? layout.shape.klass->element_shift : 0;
  Node* index = graph_.int_constant(static_cast<int32_t>((offset - start) >> scale));
  Node* store = add(block, graph_.new_node(Op::store, Kind::none, {value_of(object, block), index, value}));
  store->type = type;
  store->value = start;
  store->scale = scale;
  store->alias = layout.aliases[part];
  store->slot = type == Type::reference ? SlotKind::strong : SlotKind::none;
}

Node* EscapeWalk::add(Block* block, Node* node) {
  node->block = block;
  return outcome_of(block).nodes.emplace_back(node);
}

}  // namespace fermata::vm::jit
