// Where ways meet.
//
// Each value after a merge is one value from each way. If those are all virtual objects of one layout, they
// become one virtual object, whose parts are merged in turn. An object of a way may be used for only one such
// result: if two results could be the same object, a store into one would have to change the other.
#include <algorithm>
#include <set>

#include "jit/optimize/escape/walk.hpp"

namespace fermata::vm::jit {

struct EscapeWalk::Merge {
  Block* block;
  std::vector<size_t> ways;  // The positions of the predecessors that lead here.
  std::map<Values, Node*> results{};
  std::set<std::pair<size_t, const Node*>> used{};  // Each object, with the index of its way.
  float cost = 0;  // The frequencies of the ways on which the current value has materialized objects.

  Block* from(size_t way) const { return block->predecessors[ways[way]]; }

  template <typename ValueOn>
  Values collect(ValueOn value_on) const {
    Values values;
    for (size_t way = 0; way < ways.size(); ++way) values.push_back(value_on(way));
    return values;
  }
};

// A loop's header is entered as if it had no back edge.
void EscapeWalk::enter(Block* block) {
  Outcome& outcome = outcome_of(block) = {};
  Merge merge{block, {}};
  for (size_t position = 0; position < block->predecessors.size(); ++position) {
    const Block* from = block->predecessors[position];
    const std::optional<bool> holds = outcome_of(from).decision;
    if (from->index < block->index && outcome_of(from).is_reached &&
        (!holds || from->successors[*holds ? 0 : 1] == block))
      merge.ways.push_back(position);
  }
  outcome.is_reached = !merge.ways.empty() || block->index == 0;
  if (merge.ways.empty()) return;
  outcome.resume_state = outcome_of(merge.from(0)).resume_state;
  for (size_t way = 1; way < merge.ways.size(); ++way) {
    if (outcome_of(merge.from(way)).resume_state != outcome.resume_state) outcome.resume_state = nullptr;
  }
  if (block->predecessors.size() == 1 && block->phis.empty()) {
    outcome.objects = outcome_of(merge.from(0)).objects;
    return;
  }
  // Materializing an object also does so to its parts, which may have been merged already.
  for (size_t before = SIZE_MAX; std::exchange(before, materialized_count_) != materialized_count_;)
    try_merge(merge);
}

// Objects that nothing needs any more are left behind, whatever has become of them on each way.
void EscapeWalk::try_merge(Merge& merge) {
  Block* block = merge.block;
  Outcome& outcome = outcome_of(block);
  merge.results.clear();
  merge.used.clear();
  outcome.objects.clear();
  outcome.new_phis.clear();
  outcome.new_inputs.clear();
  const auto note_cost = [&](const Values& names) {
    constexpr float common = 0.25F;
    if (std::exchange(merge.cost, 0) >= common * block->frequency)
      outcome.costly_names.insert(outcome.costly_names.end(), names.begin(), names.end());
  };
  for (const auto& entry : outcome_of(merge.from(0)).objects) {
    Node* object = entry.first;
    const Values names = live_names(object, block);
    if (names.empty()) continue;
    Node* merged =
        merge_values(merge, merge.collect([&](size_t way) { return value_of(object, merge.from(way)); }));
    note_cost(names);
    if (merged == object) continue;
    outcome.objects[object].real = merged;
    if (merged->block == block) merged->know_as_much_as(*object);
  }
  for (Node* phi : block->phis) {
    if (phi->kind != Kind::reference) continue;
    const auto input = [&](size_t way) -> Node*& { return phi->inputs[merge.ways[way]]; };
    const Values values = merge.collect([&](size_t way) { return value_of(input(way), merge.from(way)); });
    Node* object = merge_objects(merge, values);
    note_cost({phi});
    give_meaning(phi, object);
    for (size_t way = 0; way < values.size() && object == nullptr; ++way)
      outcome.new_inputs.emplace_back(&input(way), values[way]);
  }
}

bool EscapeWalk::can_stay_virtual(const Merge& merge, const Values& values) {
  const auto locks_on = [&](size_t way) { return outcome_of(merge.from(way)).objects.at(values[way]).locks; };
  for (size_t way = 0; way < values.size(); ++way) {
    if (!is_virtual(values[way]) || merge.used.contains({way, values[way]}) ||
        identity_of(values[way]).layout != identity_of(values[0]).layout || locks_on(way) != locks_on(0))
      return false;
  }
  return true;
}

// Null if the result is real. Any virtual object among the values has then been materialized.
Node* EscapeWalk::merge_objects(Merge& merge, const Values& values) {
  if (const auto known = merge.results.find(values); known != merge.results.end()) return known->second;
  if (!can_stay_virtual(merge, values)) {
    for (size_t way = 0; way < values.size(); ++way) {
      if (is_virtual(values[way])) merge.cost += merge.from(way)->frequency;
      materialize(values[way], merge.from(way));
    }
    return nullptr;
  }
  const Identity& first = identity_of(values[0]);
  Node* object = std::ranges::count(values, values[0]) == std::ssize(values)
                     ? values[0]
                     : new_identity(first.layout, first.allocation);
  merge.results[values] = object;
  for (size_t way = 0; way < values.size(); ++way) {
    merge.used.emplace(way, values[way]);
    join_families(object, values[way]);
  }
  Contents contents{.locks = outcome_of(merge.from(0)).objects.at(values[0]).locks};
  for (size_t part = 0; part < first.layout->shape.parts.size(); ++part) {
    contents.parts.push_back(merge_values(
        merge, merge.collect([&](size_t way) { return value_of_part(values[way], part, merge.from(way)); })));
  }
  outcome_of(merge.block).objects[object] = std::move(contents);
  return object;
}

Node* EscapeWalk::merge_values(Merge& merge, const Values& values) {
  if (Node* object = values[0]->kind == Kind::reference ? merge_objects(merge, values) : nullptr)
    return object;
  if (std::ranges::count(values, values[0]) == std::ssize(values)) return values[0];
  Node* phi = new_phi(merge.block, values[0]);
  for (size_t way = 0; way < values.size(); ++way) phi->inputs[merge.ways[way]] = values[way];
  return phi;
}

// All its inputs start as the first. Those from ways that are not taken go when the branches are folded.
Node* EscapeWalk::new_phi(Block* block, Node* first_input) {
  Node* phi = graph_.new_node(Op::phi, first_input->kind);
  phi->block = block;
  phi->inputs.assign(block->predecessors.size(), first_input);
  return outcome_of(block).new_phis.emplace_back(phi);
}

}  // namespace fermata::vm::jit
