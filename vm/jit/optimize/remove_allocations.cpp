// Escape analysis and scalar replacement.
//
// An object escapes if anything uses it but an access to one of its own parts, a lock or a state. Ways that
// the profile has never seen are no part of the graph, so an object may escape there: deoptimization makes
// it. A box that only states need is removed too, and the object behind it in the next round. One that is
// stored into another escapes until that other has been removed.
#include <algorithm>

#include "jit/ir/simplify.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

using Part = RemovedObject::Part;
using Users = std::vector<std::vector<Node*>>;  // By id. States do not count.

bool is_candidate(const Node& node) {
  constexpr int64_t longest_array = 32;
  if (node.op == Op::box) return true;
  if (node.op == Op::new_object) return node.klass->shape == Shape::plain && !node.klass->has_finalizer;
  return node.op == Op::new_array && node.inputs[0]->is_constant() && node.inputs[0]->value >= 0 &&
         node.inputs[0]->value <= longest_array;
}

Users find_users(const Graph& graph) {
  Users users(graph.nodes.size());
  for (const Block* block : graph.blocks) {
    for (const Nodes* list : {&block->phis, &block->nodes}) {
      for (Node* node : *list) {
        for (const Node* input : node->inputs) users[input->id].push_back(node);
      }
    }
  }
  return users;
}

Part part_of(const Node& access) {
  return {static_cast<uint32_t>(access.value + (access.inputs[1]->value << access.scale)), access.type};
}

class Removal {
 public:
  Removal(Graph& graph, Node* allocation) : graph_(graph), allocation_(allocation), names_{allocation} {}

  // Also finds the object's other names, and its parts.
  bool escapes(const Users& users) {
    for (size_t next = 0; next < names_.size(); ++next) {
      for (Node* user : users[names_[next]->id]) {
        if (user->op == Op::refine && user->inputs[0] == names_[next]) {
          names_.push_back(user);
        } else if (is_box() || (user->op != Op::lock && user->op != Op::unlock && !note_access(user))) {
          return true;
        }
      }
    }
    return false;
  }

  // The blocks are in an order in which all but back edges lead forward, so one walk finds each part's value.
  void run() {
    removed_ = graph_.new_node(Op::removed, Kind::reference);
    removed_->value = std::ssize(graph_.removed_objects);
    const auto length =
        static_cast<int32_t>(allocation_->op == Op::new_array ? allocation_->inputs[0]->value : 0);
    if (is_box()) {
      const Field& field = *std::ranges::find(allocation_->known_class->fields, "value", &Field::name);
      parts_.push_back({field.offset, field.type});
      graph_.removed_objects.push_back({allocation_->known_class, length, parts_, allocation_->klass});
    } else {
      graph_.removed_objects.push_back({allocation_->klass, length, parts_});
    }
    values_at_end_.resize(graph_.blocks.size());
    for (Block* block : graph_.blocks) {
      if (!allocation_->block->dominates(block)) continue;
      enter(block);
      visit_nodes(block);
      values_at_end_[block->index] = values_;
    }
    for (const auto& [phi, part] : loop_phis_)
      phi->inputs.push_back(values_at_end_[phi->block->loop->latch()->index][part]);
    for (Node* name : names_) name->replacement = removed_;
  }

 private:
  bool is_box() const { return allocation_->op == Op::box; }
  bool is_object(Node* value) const { return origin_of(value) == allocation_; }

  // Unsafe, whose alias is unknown, might read a part in another type.
  bool note_access(Node* access) {
    if ((access->op != Op::load && access->op != Op::store) || access->alias >= alias::count ||
        !is_object(access->inputs[0]) || !access->inputs[1]->is_constant() ||
        (access->op == Op::store && is_object(access->inputs[2])))
      return false;
    if (allocation_->op == Op::new_array) {
      const bool is_in_range = static_cast<uint64_t>(access->inputs[1]->value) <
                               static_cast<uint64_t>(allocation_->inputs[0]->value);
      if (!is_in_range || size_of(access->type) != size_t{1} << allocation_->klass->element_shift)
        return false;
    }
    if (std::ranges::count(parts_, part_of(*access)) == 0) parts_.push_back(part_of(*access));
    if (access->op == Op::store) stores_.push_back(access);
    return true;
  }

  void enter(Block* block) {
    described_ = {};
    if (block == allocation_->block) {
      values_.clear();
      for (const Part part : parts_)
        values_.push_back(is_box() ? current(allocation_->inputs[1])
                                   : graph_.constant(kind_of(part.type), 0));
      return;
    }
    values_ = values_at_end_[block->predecessors[0]->index];
    for (size_t part = 0; part < parts_.size() && block->predecessors.size() > 1; ++part)
      block->is_loop_header() ? enter_loop(block, part) : merge(block, part);
    if (block->is_loop_header()) describe_in(block->header_state);
  }

  void enter_loop(Block* header, size_t part) {
    const auto changes_it = [&](const Node* store) {
      return header->loop->contains(store) && part_of(*store) == parts_[part];
    };
    if (std::ranges::none_of(stores_, changes_it)) return;
    Node* phi = graph_.new_phi(header, values_[part]->kind);
    phi->inputs.push_back(std::exchange(values_[part], phi));
    loop_phis_.emplace_back(phi, part);
  }

  void merge(Block* block, size_t part) {
    const auto value_from = [&](const Block* predecessor) {
      return values_at_end_[predecessor->index][part];
    };
    if (std::ranges::count(block->predecessors, values_[part], value_from) == std::ssize(block->predecessors))
      return;
    values_[part] = graph_.new_phi(block, values_[part]->kind);
    std::ranges::transform(block->predecessors, std::back_inserter(values_[part]->inputs), value_from);
  }

  void visit_nodes(Block* block) {
    std::erase_if(block->nodes, [&](Node* node) {
      if (node->replacement != nullptr || node == allocation_) return false;
      const bool is_own = (is_access(node->op) || node->op == Op::lock || node->op == Op::unlock) &&
                          is_object(node->inputs[0]);
      if (!is_own) {
        describe_in(node->state);
        return false;
      }
      if (node->op == Op::load)
        node->replacement = values_[std::ranges::find(parts_, part_of(*node)) - parts_.begin()];
      return node->op == Op::store ? !take_stored_value(node) : node->op != Op::load;
    });
  }

  // A store keeps only the bits that fit. True if it has turned into the node that drops the others.
  bool take_stored_value(Node* store) {
    Node*& value = values_[std::ranges::find(parts_, part_of(*store)) - parts_.begin()];
    value = current(store->inputs[2]);
    described_ = {};
    if (kind_of(store->type) != Kind::i32 || store->type == Type::integer || store->type == Type::boolean)
      return false;
    store->op = Op::narrow;
    store->kind = Kind::i32;
    store->inputs = {std::exchange(value, store)};
    store->value = store->scale = 0;
    store->order = MemoryOrder::plain;
    return true;
  }

  // Neighbours that share a state go on sharing one, and so can share a trap.
  void describe_in(FrameState*& state) {
    if (state == nullptr) return;
    if (state != described_.before) {
      described_ = {state, state};
      bool is_mentioned = false;
      for_each_value(state, [&](Node* value) { is_mentioned |= is_object(current(value)); });
      if (is_mentioned) {
        described_.after = graph_.new_state({.caller = state, .removed = removed_}, values_.size());
        std::ranges::copy(values_, described_.after->values.begin());
      }
    }
    state = described_.after;
  }

  Graph& graph_;
  Node* const allocation_;
  Node* removed_ = nullptr;
  std::vector<Node*> names_, stores_;
  std::vector<Part> parts_;
  std::vector<Node*> values_;  // Of the parts, at the current node.
  std::vector<std::vector<Node*>> values_at_end_;
  std::vector<std::pair<Node*, size_t>> loop_phis_;
  struct {
    FrameState *before = nullptr, *after = nullptr;
  } described_;
};

}  // namespace

bool remove_allocations(Graph& graph) {
  std::vector<Node*> candidates;
  for (const Block* block : graph.blocks)
    std::ranges::copy_if(block->nodes, std::back_inserter(candidates),
                         [](const Node* node) { return is_candidate(*node); });
  if (candidates.empty()) return false;
  remove_dead_code(graph);  // An unused phi would count as an escape.
  const Users users = find_users(graph);
  const size_t removed_before = graph.removed_objects.size();
  for (Node* allocation : candidates) {
    if (graph.removed_objects.size() == std::numeric_limits<decltype(Site::removed_count)>::max()) break;
    if (std::ranges::count(allocation->block->nodes, allocation) == 0) continue;  // It was dead.
    if (Removal removal(graph, allocation); !removal.escapes(users)) removal.run();
  }
  if (graph.removed_objects.size() == removed_before) return false;
  simplify_phis(graph);
  return true;
}

}  // namespace fermata::vm::jit
