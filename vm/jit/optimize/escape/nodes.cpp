// What each node does to virtual objects. It is either absorbed by them, or stays and makes its inputs
// escape.
#include <algorithm>

#include "jit/ir/simplify.hpp"
#include "jit/optimize/escape/walk.hpp"

namespace fermata::vm::jit {
namespace {

// Whether the interpreter could go on from the node's state just after it. A guard's may be right only if the
// guard fails.
bool offers_state(const Node& node) {
  return node.op == Op::resume_point || node.op == Op::poll || node.op == Op::lock ||
         node.op == Op::new_object || node.op == Op::new_array;
}

// Whether nobody could tell if the interpreter did it again.
bool may_be_repeated(const Node& node) {
  if (node.op == Op::load) return node.order == MemoryOrder::plain;
  if (node.op == Op::fence) return node.order == MemoryOrder::publication;
  return node.is(trait::pure | trait::ends_block) || node.op == Op::guard || node.op == Op::anchor ||
         node.op == Op::keep_alive;
}

// Empty unless the access is to one whole field or element. Unsafe and intrinsics may touch any bytes.
std::optional<uint32_t> offset_of(const Node& access, const Node& index, const RemovedObject& object) {
  if (!index.is_constant() || access.alias >= alias::outside_heap) return {};
  const bool fits = object.klass->is_array()
                        ? access.value == Object::elements_offset && index.value >= 0 &&
                              index.value < object.length && access.scale == object.klass->element_shift &&
                              size_of(access.type) == size_t{1} << access.scale
                        : access.alias < alias::field_count && index.value == 0;
  return fits ? std::optional(static_cast<uint32_t>(access.value + (index.value << access.scale)))
              : std::nullopt;
}

}  // namespace

void EscapeWalk::visit_nodes(Block* block) {
  --visits_left_;
  if (!outcome_of(block).is_reached) return;
  for (Node* node : block->nodes) {
    give_meaning(node, nullptr);
    if (!absorb(node)) keep(node);
  }
}

bool EscapeWalk::absorb(Node* node) {
  const bool allocates = node->op == Op::new_object || node->op == Op::new_array || node->op == Op::box;
  if (allocates && findings_.candidates.contains(node)) {
    absorb_allocation(node);
    return true;
  }
  if (node->op == Op::guard || node->op == Op::test || node->op == Op::branch) return absorb_condition(node);
  if (node->inputs.empty()) return false;
  Node* object = value_of(node->inputs[0], node->block);
  if (!is_virtual(object)) return false;
  const Layout& layout = *identity_of(object).layout;
  switch (node->op) {
    case Op::load:
    case Op::store: return absorb_access(node, object);
    case Op::refine:
      // On a way that cannot be taken, it may claim a class whose fields the object does not have.
      if (node->known_class != nullptr && !layout.shape.klass->is_subtype_of(node->known_class)) return false;
      give_meaning(node, object);
      return true;
    case Op::class_of:
      give_meaning(node, graph_.long_constant(reinterpret_cast<intptr_t>(layout.shape.klass)));
      return true;
    case Op::lock:
    case Op::unlock:
      if (layout.is_box()) return false;  // Other threads may have the same one, from the cache.
      outcome_of(node->block).objects.at(object).locks += node->op == Op::lock ? 1 : -1;
      return true;
    default: return false;
  }
}

void EscapeWalk::absorb_allocation(Node* allocation) {
  const bool is_box = allocation->op == Op::box;
  Class *klass = is_box ? allocation->known_class : allocation->klass,
        *cache = is_box ? allocation->klass : nullptr;
  const auto length =
      static_cast<int32_t>(allocation->op == Op::new_array ? allocation->inputs[0]->value : 0);
  const auto [entry, is_new] = findings_.layouts.try_emplace({klass, length, cache});
  Layout& layout = entry->second;
  if (is_new) layout.shape = {klass, length, {}, cache};
  if (is_new && is_box) {
    const Field& field = *std::ranges::find(klass->fields, "value", &Field::name);
    layout.shape.parts.push_back({field.offset, field.type});
  }
  Node* object = new_identity(&layout, allocation);
  give_meaning(allocation, object);
  Outcome& outcome = outcome_of(allocation->block);
  outcome.allocations.push_back(allocation);
  outcome.objects[object] = {is_box ? Values{meaning_of(allocation->inputs[1])} : Values()};
}

// Also decides what only depends on parts, so that a way which is never taken makes nothing escape.
bool EscapeWalk::absorb_condition(Node* conditional) {
  const Block* block = conditional->block;
  if (std::ranges::all_of(conditional->inputs, [&](Node* input) { return meaning_of(input) == input; }))
    return false;
  Node question = *conditional;
  for (Node*& input : question.inputs) input = value_of(input, block);
  // No other value can be an object that has not escaped. But two boxes may be one of the cache.
  const auto is_unique = [&](const Node* value) {
    return is_virtual(value) && !identity_of(value).layout->is_box();
  };
  const bool compares_with_other = question.condition <= Condition::not_equal &&
                                   question.inputs[0] != question.inputs[1] &&
                                   std::ranges::any_of(question.inputs, is_unique);
  const std::optional<bool> holds =
      compares_with_other ? std::optional(question.condition == Condition::not_equal) : decide(question);
  if (!holds) return false;
  if (conditional->op == Op::branch) {
    outcome_of(block).decision = holds;
  } else if (conditional->op == Op::test) {
    give_meaning(conditional, graph_.int_constant(*holds ? 1 : 0));
  } else if (*holds) {
    give_meaning(conditional, question.inputs[0]);
  }
  return conditional->op != Op::guard || *holds;
}

bool EscapeWalk::absorb_access(Node* access, Node* object) {
  Layout& layout = *identity_of(object).layout;
  if (access->is_array_length) {
    give_meaning(access, graph_.int_constant(layout.shape.length));
    return true;
  }
  const Node* index = origin_of(meaning_of(origin_of(access->inputs[1])));
  const std::optional<uint32_t> offset = offset_of(*access, *index, layout.shape);
  if (!offset || (access->op == Op::store && layout.is_box())) return false;
  std::vector<RemovedObject::Part>& parts = layout.shape.parts;
  const size_t part = std::ranges::find(parts, *offset, &RemovedObject::Part::offset) - parts.begin();
  if (part < parts.size() && parts[part].type != access->type) return false;
  if (access->op == Op::load) {
    give_meaning(access, part < parts.size() ? value_of_part(object, part, access->block)
                                             : graph_.constant(access->kind, 0));
    return true;
  }
  if (part == parts.size()) {
    parts.push_back({*offset, access->type});
    layout.aliases.push_back(access->alias);
    has_found_parts_ = true;
  }
  Values& values = outcome_of(access->block).objects.at(object).parts;
  while (values.size() <= part) values.push_back(value_of_part(object, values.size(), access->block));
  values[part] = stored_value(*access);
  return true;
}

// A store keeps only the bits that fit. The parser has seen to that for a boolean.
Node* EscapeWalk::stored_value(const Node& store) {
  Node* value = value_of(store.inputs[2], store.block);
  if (kind_of(store.type) != Kind::i32 || store.type == Type::integer || store.type == Type::boolean)
    return value;
  Node* narrow = graph_.new_node(Op::narrow, Kind::i32, {value});
  narrow->type = store.type;
  Node* simplest = simplify(graph_, narrow);
  return simplest == narrow ? add(store.block, narrow) : simplest;
}

void EscapeWalk::keep(Node* node) {
  Block* block = node->block;
  Outcome& outcome = outcome_of(block);
  for (Node*& input : node->inputs) {
    if (is_virtual(meaning_of(input))) outcome.new_inputs.emplace_back(&input, materialize(input, block));
  }
  FrameState* state = describe(node->state, block);
  if (state != node->state) outcome.new_states.emplace_back(&node->state, state);
  if (offers_state(*node)) {
    outcome.resume_state = state;
  } else if (!may_be_repeated(*node)) {
    outcome.resume_state = nullptr;
  }
  if (node != block->end()) outcome.nodes.push_back(node);
}

}  // namespace fermata::vm::jit
