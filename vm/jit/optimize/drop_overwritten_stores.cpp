// An unrolled loop that walks a buffer stores its position in every round:
//
//   access 1;  position = p + 8;  access 2;  position = p + 12;  access 3
//
// The first store is seen only by the interpreter, if the second access faults. So that access takes over the
// state of the first one, and the store goes. After a fault the interpreter then repeats the first access and
// what follows it, which is harmless if nothing there reads what has been written since.
#include <algorithm>

#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

bool is_plain_primitive(const Node& access) {
  return access.order == MemoryOrder::plain && access.type != Type::reference;
}

bool is_field_store(const Node& node) {
  return node.op == Op::store && node.alias < alias::field_count && node.state == nullptr &&
         is_plain_primitive(node);
}

// Whether it stores into a primitive array or outside the heap, or is a load from there that may fault.
bool is_data_access(const Node& node) {
  if (!is_plain_primitive(node)) return false;
  if (node.op == Op::store) return node.alias >= alias::first_element && node.alias < alias::count;
  if (node.op != Op::load || node.state == nullptr) return false;
  const Node* base = node.inputs[0];
  return base->is_constant(0) ||
         (base->known_class != nullptr && base->known_class->shape == Shape::primitive_array);
}

bool have_same_place(const Node* one, const Node* other) {
  return origin_of(one->inputs[0]) == origin_of(other->inputs[0]) && one->inputs[1] == other->inputs[1] &&
         one->value == other->value && one->scale == other->scale && one->type == other->type;
}

// A data access, and what follows it up to the next one, or to a node that may look at any field.
struct Stretch {
  Node* access = nullptr;
  std::vector<Node*> stores;
  uint64_t loaded = 0;  // Aliases, as bits.
};

bool supersedes(const Stretch& later, const Stretch& earlier) {
  const Node *first = earlier.access, *second = later.access;
  if (first == nullptr || second == nullptr || earlier.stores.empty() || first->op != second->op ||
      first->alias != second->alias || (first->state == nullptr) != (second->state == nullptr))
    return false;
  uint64_t written = clobbered_by(*first);
  for (const Node* store : earlier.stores) {
    if (std::ranges::none_of(later.stores, [&](const Node* other) { return have_same_place(store, other); }))
      return false;
    written |= clobbered_by(*store);
  }
  return (written & (earlier.loaded | later.loaded)) == 0;
}

class StoreDropper {
 public:
  void run(Graph& graph) {
    const Block* previous = nullptr;
    for (const Block* block : graph.blocks) {
      if (block->predecessors.size() != 1 || block->predecessors[0] != previous) begin_stretch(nullptr);
      for (Node* node : block->nodes) visit(node);
      previous = block;
    }
    for (Node* store : dropped_) std::erase(store->block->nodes, store);
  }

 private:
  void visit(Node* node) {
    constexpr size_t most_stores = 8;  // Comparing two stretches takes quadratic time.
    if (node->is(trait::pure) || node->op == Op::anchor || node->op == Op::jump || node->op == Op::keep_alive)
      return;
    if (is_field_store(*node) && later_.stores.size() < most_stores) {
      later_.stores.push_back(node);
    } else if (node->op == Op::load && node->order == MemoryOrder::plain && node->state == nullptr &&
               node->alias != alias::unknown) {
      if (node->alias != alias::immutable) later_.loaded |= uint64_t{1} << node->alias;
    } else {
      begin_stretch(is_data_access(*node) ? node : nullptr);
    }
  }

  void begin_stretch(Node* access) {
    if (supersedes(later_, earlier_)) {
      later_.access->state = earlier_.access->state;
      dropped_.insert(dropped_.end(), earlier_.stores.begin(), earlier_.stores.end());
    }
    earlier_ = std::exchange(later_, {access, {}, 0});
  }

  Stretch earlier_, later_;
  std::vector<Node*> dropped_;
};

}  // namespace

void drop_overwritten_stores(Graph& graph) { StoreDropper().run(graph); }

}  // namespace fermata::vm::jit
