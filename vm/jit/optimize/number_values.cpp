// Global value numbering. Blocks are visited in order, and each computation, load and proven condition is
// entered in one table. A later node with the same key is redundant if the entry's block dominates its own.
//
// Memory has a version for each alias, and a load's version is part of what identifies it.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "jit/ir/simplify.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

constexpr int type_shift = 8, detail_shift = 16;  // In Key::details.

// What makes two nodes the same.
struct Key {
  const Node *first, *second;
  int64_t value;
  const Class* klass;
  uint64_t details;  // The operation, its type, and above those whatever else tells such nodes apart.
  bool operator==(const Key&) const = default;
};

struct HashKey {
  size_t operator()(const Key& key) const {
    const auto number = [](const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); };
    return ((number(key.first) * 31 + number(key.second)) * 31 + key.value) * 31 + number(key.klass) +
           key.details;
  }
};

// A node, and the block from which on it holds.
struct Known {
  Node* node;
  const Block* block;
};

using Versions = std::array<uint32_t, alias::count>;

// Whether a load of that place may be assumed to give what this access has read or written.
bool is_predictable(const Node& access) {
  return access.order == MemoryOrder::plain && access.alias != alias::unknown;
}

// A narrow store may change the value.
bool keeps_value(const Node& store) {
  const Node* value = store.inputs[2];
  return size_of(store.type) >= sizeof(int32_t) ||
         (value->is_constant() && value->value >= 0 && value->value <= INT8_MAX);
}

class ValueNumbering {
 public:
  explicit ValueNumbering(Graph& graph) : graph_(graph), versions_at_end_(graph.blocks.size()) {}

  void run() {
    known_.reserve(graph_.nodes.size());
    for (Block* block : graph_.blocks) {
      block_ = block;
      enter_block();
      for (Node* node : block->nodes) visit(node);
      versions_at_end_[block->index] = versions_;
      if (block->loop != nullptr && block == block->loop->latch()) carry_values_around(*block->loop);
    }
    graph_.apply_replacements();
    // Branches are folded only now, because the walk relies on the dominators.
    for (const auto& [block, holds] : decided_) fold_branch(block, holds);
    if (decided_.empty()) return;
    analyze_control_flow(graph_);
    simplify_phis(graph_);
  }

 private:
  void overwrite(uint64_t aliases) {
    ++last_version_;
    for (; aliases != 0; aliases &= aliases - 1) versions_[std::countr_zero(aliases)] = last_version_;
  }

  void enter_block() {
    if (block_->predecessors.empty()) return;
    const Block* first = block_->predecessors[0];
    versions_ = versions_at_end_[first->index];
    // An alias keeps its version only if all paths agree on it. A back edge has not been visited yet, so
    // there all that the loop clobbers differs.
    uint64_t differing = block_->is_loop_header() ? clobbered_by(*block_->loop) : 0;
    for (size_t path = 1; path < block_->predecessors.size() && !block_->is_loop_header(); ++path) {
      const Versions& other = versions_at_end_[block_->predecessors[path]->index];
      for (size_t alias = 0; alias < alias::count; ++alias)
        differing |= uint64_t{other[alias] != versions_[alias]} << alias;
    }
    overwrite(differing);
    if (block_->is_loop_header()) version_at_header_[block_->loop] = last_version_;
    if (first->end()->op != Op::branch) return;
    Node* anchor = graph_.new_node(Op::anchor, Kind::none);
    anchor->block = block_;
    block_->nodes.insert(block_->nodes.begin(), anchor);
    learn(*first->end(), first->successors[0] == block_, anchor);
  }

  static Key key_of(const Node& node, Op op, uint64_t detail) {
    const auto input = [&](size_t index) {
      return index < node.inputs.size() ? origin_of(node.inputs[index]) : nullptr;
    };
    return {
        input(0), input(1), node.value, node.klass,
        detail << detail_shift | static_cast<uint64_t>(node.type) << type_shift | static_cast<uint64_t>(op)};
  }

  // That the condition of a test, guard or branch has this outcome.
  static Key key_of_fact(const Node& node, bool holds) {
    Key key =
        key_of(node, Op::guard, static_cast<uint64_t>(holds ? node.condition : opposite(node.condition)));
    if (!holds && is_float(node.inputs[0]->kind)) key.value ^= 1;
    return key;
  }

  // What the address of a load or store holds now.
  Key key_of_place(const Node& node) const {
    return key_of(node, Op::load,
                  uint64_t{node.alias < alias::count ? versions_[node.alias] : 0} << 8 | node.alias);
  }

  Node* find(const Key& key) const {
    for (auto [entry, end] = known_.equal_range(key); entry != end; ++entry) {
      if (entry->second.block->dominates(block_)) return entry->second.node;
    }
    return nullptr;
  }

  void note(const Key& key, Node* node) { known_.emplace(key, Known{node, block_}); }

  void learn(const Node& conditional, bool holds, Node* proof) {
    const Key fact = key_of_fact(conditional, holds);
    note(fact, proof);
    const Condition condition = holds ? conditional.condition : opposite(conditional.condition);
    if (condition != Condition::instance) return;
    // An instance is also castable, and not null.
    const auto implied = [&](Condition other, const Node* second, const Class* klass) {
      note({fact.first, second, 0, klass,
            fact.details ^ (static_cast<uint64_t>(condition) ^ static_cast<uint64_t>(other)) << detail_shift},
           proof);
    };
    implied(Condition::castable, nullptr, fact.klass);
    implied(Condition::not_equal, graph_.null(), nullptr);
  }

  void visit_guard(Node* guard) {
    learn_from_condition(*guard);
    Node* proof = find(key_of_fact(*guard, true));
    if (proof == nullptr) return learn(*guard, true, guard);
    if (proof->op == Op::guard && proof->inputs == guard->inputs && proof->condition == guard->condition) {
      guard->replacement = proof;
      return;
    }
    // The check goes, but its users must stay below what has proven it.
    guard->op = Op::refine;
    guard->inputs = {guard->inputs[0], proof};
    guard->state = nullptr;
    guard->klass = nullptr;
  }

  std::optional<bool> outcome_of(const Node& conditional) const {
    if (const auto certain = decide(conditional)) return certain;
    if (find(key_of_fact(conditional, true)) != nullptr) return true;
    return find(key_of_fact(conditional, false)) != nullptr ? std::optional(false) : std::nullopt;
  }

  void share(Node* node, const Key& key) {
    node->replacement = find(key);
    if (node->replacement == nullptr) note(key, node);
  }

  // The loop writes its alias, but has not yet done so in this round. It could be made in front of the loop.
  bool reads_what_last_round_left(const Node& load) const {
    const Loop* loop = block_->loop;
    return graph_.has_frequencies && loop != nullptr && load.alias < alias::count &&
           versions_[load.alias] == version_at_header_.at(loop) && runs_every_round(block_, *loop) &&
           std::ranges::none_of(load.inputs, [&](const Node* input) { return loop->contains(input); });
  }

  // At the end of the latch. A field that each round advances would otherwise wait for its own store each
  // time.
  void carry_values_around(const Loop& loop) {
    for (; !first_loads_.empty() && loop.contains(first_loads_.back()); first_loads_.pop_back()) {
      Node* load = first_loads_.back();
      Node* left_there = load->block->loop == &loop ? find(key_of_place(*load)) : nullptr;
      if (left_there == nullptr) continue;
      Node* phi = graph_.new_phi(loop.header, load->kind);
      phi->inputs = {Graph::insert_before_end(loop.preheader(), graph_.copy_of(*load)), left_there};
      phi->know_as_much_as(*load);
      load->replacement = phi;
    }
  }

  bool reads_unwritten_field(const Node& load) const {
    const auto birth = versions_at_birth_.find(origin_of(load.inputs[0]));
    return birth != versions_at_birth_.end() && load.alias < alias::field_count &&
           birth->second[load.alias] == versions_[load.alias];
  }

  void visit(Node* node) {
    for (Node*& input : node->inputs) input = current(input);
    if (Node* simplest = simplify(graph_, node); simplest != node) {
      node->replacement = simplest;
    } else if (node->op == Op::guard) {
      visit_guard(node);
    } else if (node->op == Op::branch) {
      if (const auto holds = outcome_of(*node)) decided_.emplace_back(block_, *holds);
    } else if (node->is(trait::pure) && node->op != Op::refine &&
               node->inputs.size() <= 2) {  // As a Key has.
      share(node, key_of(*node, node->op,
                         static_cast<uint64_t>(node->kind) << 8 | static_cast<uint64_t>(node->condition)));
    } else if (node->op == Op::new_object) {
      versions_at_birth_.emplace(node, versions_);
    } else if (node->op == Op::load && is_predictable(*node) && reads_unwritten_field(*node)) {
      node->replacement = graph_.constant(node->kind, 0);
    } else if (node->op == Op::load && is_predictable(*node)) {
      share(node, key_of_place(*node));
      if (node->replacement == nullptr && reads_what_last_round_left(*node)) first_loads_.push_back(node);
    } else if (const uint64_t clobbered = clobbered_by(*node); clobbered != 0) {
      overwrite(clobbered);
      if (node->op == Op::store && keeps_value(*node) && is_predictable(*node))
        note(key_of_place(*node), node->inputs[2]);
    }
  }

  Graph& graph_;
  Block* block_ = nullptr;
  std::pmr::monotonic_buffer_resource arena_;  // No entry is ever removed.
  std::pmr::unordered_multimap<Key, Known, HashKey> known_{&arena_};
  Versions versions_{};
  std::vector<Versions> versions_at_end_;
  std::unordered_map<const Node*, Versions> versions_at_birth_;  // Of new objects.
  uint32_t last_version_ = 0;
  std::unordered_map<const Loop*, uint32_t> version_at_header_;  // Of the aliases that the loop clobbers.
  std::vector<Node*> first_loads_;
  std::vector<std::pair<Block*, bool>> decided_;
};

}  // namespace

uint64_t clobbered_by(const Node& node) {
  constexpr uint64_t everything = ~uint64_t{0};
  if (node.is(trait::clobbers_memory) || node.order == MemoryOrder::acquire ||
      node.order == MemoryOrder::sequential)
    return everything;
  if (node.op == Op::call_function && node.alias == alias::immutable) return 0;
  // A later plain load of the same place must not give an older value than an opaque load has.
  if (node.op != Op::store && node.op != Op::call_function && node.order != MemoryOrder::opaque) return 0;
  return node.alias < alias::count ? uint64_t{1} << node.alias : everything;
}

uint64_t clobbered_by(const Loop& loop) {
  uint64_t clobbered = 0;
  for (const Block* block : loop.blocks) {
    for (const Node* node : block->nodes) clobbered |= clobbered_by(*node);
  }
  return clobbered;
}

void number_values(Graph& graph) { ValueNumbering(graph).run(); }

}  // namespace fermata::vm::jit
