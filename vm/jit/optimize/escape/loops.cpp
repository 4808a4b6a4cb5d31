// Virtual objects that go round a loop.
//
// The walk assumes that each round starts with objects like those on entry: as many, of the same layouts, and
// linked in the same way. It need not be the same objects, so a variable may get a new one in each round. An
// object for which the back edge shows otherwise is materialized in front of the loop, which is then tried
// again.
#include "jit/optimize/escape/walk.hpp"

namespace fermata::vm::jit {

// Compares the end of a round with its start.
struct EscapeWalk::Round {
  const Objects& at_top;
  Block* latch;
  std::unordered_map<const Node*, const Node*>
      successors{};                        // What takes each object's place in the next round.
  std::unordered_set<const Node*> used{};  // Those successors.
  Values misfits{};
};

void EscapeWalk::visit_loop(const Loop& loop) {
  for (bool fits = false; !fits;) {
    enter(loop.header);
    open_loop(loop.header);
    const Objects at_top = outcome_of(loop.header).objects;
    visit_nodes(loop.header);
    visit_blocks(std::span(loop.blocks).subspan(1));
    fits = visits_left_ <= 0 || !outcome_of(loop.latch()).is_reached || close_loop(loop, at_top);
  }
}

// Each part that is no virtual object gets a phi. simplify_phis drops those that turn out needless.
void EscapeWalk::open_loop(Block* header) {
  Outcome& outcome = outcome_of(header);
  if (!outcome.is_reached) return;
  for (auto& [object, contents] : outcome.objects) {
    for (Node*& part : contents.parts) {
      if (!is_virtual(part)) part = new_phi(header, part);
    }
  }
  outcome.resume_state = describe(header->header_state, header);
  outcome.new_states.emplace_back(&header->header_state, outcome.resume_state);
}

// False if the loop must be tried again.
bool EscapeWalk::close_loop(const Loop& loop, const Objects& at_top) {
  Block* latch = loop.latch();
  // Materializing an object at the latch also does so to its parts, which may have been matched already.
  for (size_t before = SIZE_MAX; std::exchange(before, materialized_count_) != materialized_count_;) {
    Round round{at_top, latch};
    // A name from before the loop stands for the same object in every round.
    for (const auto& [object, contents] : at_top) {
      if (contents.real == nullptr && !live_names(object, loop.header).empty())
        match(round, object, value_of(object, latch));
    }
    for (Node* phi : loop.header->phis) {
      Node*& input = phi->inputs[1];
      if (is_virtual(meaning_of(phi))) {
        match(round, meaning_of(phi), value_of(input, latch));
      } else if (is_virtual(meaning_of(input))) {
        Outcome& outcome = outcome_of(loop.header);
        if (is_virtual(value_of(input, latch))) outcome.costly_names.push_back(phi);
        outcome.new_inputs.emplace_back(&input, materialize(input, latch));
      }
    }
    for (Node* misfit : round.misfits) materialize(misfit, loop.preheader());
    if (!round.misfits.empty()) return false;
  }
  return true;
}

// `value` is what the back edge brings for an object of the header.
void EscapeWalk::match(Round& round, Node* object, Node* value) {
  const Contents& contents = round.at_top.at(object);
  const auto [known, is_new] = round.successors.try_emplace(object, value);
  if (!is_new && known->second == value) return;
  const bool fits = is_new && is_virtual(value) && identity_of(value).layout == identity_of(object).layout &&
                    outcome_of(round.latch).objects.at(value).locks == contents.locks &&
                    round.used.insert(value).second;
  if (!fits) return round.misfits.push_back(object);
  join_families(object, value);
  for (size_t part = 0; part < contents.parts.size(); ++part) {
    Node *at_top = contents.parts[part], *at_end = value_of_part(value, part, round.latch);
    if (is_virtual(at_top)) {
      match(round, at_top, at_end);
    } else {
      at_top->inputs[1] = materialize(at_end, round.latch);
    }
  }
}

}  // namespace fermata::vm::jit
