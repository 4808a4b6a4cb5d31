// The order of the walk, its bookkeeping, and what is done with its result.
#include "jit/optimize/escape/walk.hpp"

#include <algorithm>

#include "jit/ir/simplify.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

// Each try of a loop repeats those of the loops within it.
constexpr ptrdiff_t visits_per_block = 32;

// What becomes of the allocations of one family.
struct Account {
  float saved = 0, spent = 0;  // In allocations for each call of the method.
  size_t old_sites = 0, new_sites = 0;
  bool lacks_state = false;

  // An object that nearly always escapes stays where the program allocates it. That needs less code, and an
  // OutOfMemoryError then comes from the right place.
  bool pays() const {
    constexpr float largest_share = 0.75F;
    constexpr size_t most_copies = 8;
    return !lacks_state && spent <= largest_share * saved && new_sites <= most_copies * old_sites;
  }
};

}  // namespace

EscapeWalk::EscapeWalk(Graph& graph, EscapeFindings& findings, bool is_rehearsal)
    : graph_(graph),
      findings_(findings),
      is_rehearsal_(is_rehearsal),
      first_number_(std::ssize(graph.removed_objects)),
      meanings_(graph.nodes.size()),
      outcomes_(graph.blocks.size()),
      visits_left_(visits_per_block * std::ssize(graph.blocks)) {}

bool EscapeWalk::run() {
  visit_blocks(graph_.blocks);
  return visits_left_ > 0;
}

// All edges but back edges lead forward, and each loop's blocks are one run.
void EscapeWalk::visit_blocks(std::span<Block* const> blocks) {
  for (size_t next = 0; next < blocks.size() && visits_left_ > 0;) {
    Block* block = blocks[next];
    if (block->is_loop_header()) {
      visit_loop(*block->loop);
      next += block->loop->blocks.size();
    } else {
      enter(block);
      visit_nodes(block);
      ++next;
    }
  }
}

Node* EscapeWalk::new_identity(Layout* layout, const Node* allocation) {
  Node* object = graph_.new_node(Op::removed, Kind::reference);
  object->value = first_number_ + std::ssize(identities_);
  object->known_class = layout->shape.klass;
  object->is_exact = object->is_non_null = true;
  identities_.push_back({object, layout, allocation});
  return object;
}

void EscapeWalk::give_meaning(Node* node, Node* value) {
  meanings_[node->id] = value;
  if (value != nullptr && is_virtual(value)) identity_of(value).names.push_back(node);
}

Node* EscapeWalk::meaning_of(Node* node) const {
  return node->id < meanings_.size() && meanings_[node->id] != nullptr ? meanings_[node->id] : node;
}

Node* EscapeWalk::value_of(Node* node, const Block* block) {
  Node* value = meaning_of(node);
  if (!is_virtual(value)) return value;
  Node* real = outcome_of(block).objects.at(value).real;
  return real != nullptr ? real : value;
}

Node* EscapeWalk::value_of_part(Node* object, size_t part, const Block* block) {
  const Values& parts = outcome_of(block).objects.at(object).parts;
  return part < parts.size()
             ? value_of(parts[part], block)
             : graph_.constant(kind_of(identity_of(object).layout->shape.parts[part].type), 0);
}

// At the start of the block. Without any, the object may still be needed as a part of another.
EscapeWalk::Values EscapeWalk::live_names(const Node* object, const Block* block) {
  Values names;
  std::ranges::copy_if(identity_of(object).names, std::back_inserter(names), [&](Node* name) {
    return meaning_of(name) == object && findings_.live_values.is_live(name, block);
  });
  return names;
}

const Node* EscapeWalk::family_of(const Node* allocation) {
  while (relatives_.contains(allocation)) allocation = relatives_[allocation];
  return allocation;
}

void EscapeWalk::join_families(const Node* object, const Node* other) {
  const Node *head = family_of(identity_of(object).allocation),
             *other_head = family_of(identity_of(other).allocation);
  if (head != other_head) relatives_[other_head] = head;
}

bool EscapeWalk::settle() {
  constexpr float cost_of_box = 10;  // The runtime makes it.
  std::unordered_map<const Node*, Account> accounts;
  for (const Block* block : graph_.blocks) {
    for (const Node* allocation : outcome_of(block).allocations) {
      Account& account = accounts[family_of(allocation)];
      account.saved += block->frequency;
      ++account.old_sites;
    }
    for (const auto [object, has_state] : outcome_of(block).materializations) {
      Account& account = accounts[family_of(object->allocation)];
      account.spent += block->frequency * (object->layout->is_box() ? cost_of_box : 1);
      ++account.new_sites;
      account.lacks_state |= !has_state;
    }
  }
  const size_t dropped = std::erase_if(
      findings_.candidates, [&](const Node* allocation) { return !accounts[family_of(allocation)].pays(); });
  return dropped == 0 && !has_found_parts_;
}

std::vector<CostlyMerge> EscapeWalk::costly_merges() const {
  std::vector<CostlyMerge> merges;
  for (Block* block : graph_.blocks) {
    const Values& names = outcomes_[block->index].costly_names;
    if (!names.empty()) merges.push_back({block, names});
  }
  return merges;
}

void EscapeWalk::apply() {
  FERMATA_VM_ASSERT(!is_rehearsal_);
  for (const Identity& object : identities_) {
    if (!object.is_in_states) continue;
    object.node->value = std::ssize(graph_.removed_objects);
    graph_.removed_objects.push_back(object.layout->shape);
  }
  for (size_t id = 0; id < meanings_.size(); ++id) {
    if (meanings_[id] != nullptr) graph_.nodes[id]->replacement = meanings_[id];
  }
  for (Block* block : graph_.blocks) {
    Outcome& outcome = outcome_of(block);
    if (!outcome.is_reached) continue;
    for (const auto& [input, value] : outcome.new_inputs) *input = value;
    for (const auto& [place, state] : outcome.new_states) *place = state;
    outcome.nodes.push_back(block->end());
    block->nodes.assign(outcome.nodes.begin(), outcome.nodes.end());
    block->phis.insert(block->phis.end(), outcome.new_phis.begin(), outcome.new_phis.end());
  }
  bool has_folded = false;
  for (Block* block : graph_.blocks) {
    const std::optional<bool> holds = outcome_of(block).decision;
    if (holds) fold_branch(block, *holds);
    has_folded |= holds.has_value();
  }
  if (has_folded) analyze_control_flow(graph_);
  simplify_phis(graph_);
}

}  // namespace fermata::vm::jit
