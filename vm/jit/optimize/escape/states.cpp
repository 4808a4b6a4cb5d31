// Puts virtual objects into states, so that deoptimization can make them.
//
// Nodes share states, and above all those of callers, but an object may be virtual at one of them and real at
// the next. So a state is copied, never changed.
#include <algorithm>

#include "jit/optimize/escape/walk.hpp"

namespace fermata::vm::jit {

FrameState* EscapeWalk::describe(FrameState* state, const Block* block) {
  if (is_rehearsal_ || outcome_of(block).objects.empty()) return state;
  Values mentioned;
  state = rename_values(state, block, mentioned);
  for (size_t next = 0; next < mentioned.size(); ++next) {
    Node* object = mentioned[next];
    Identity& identity = identity_of(object);
    identity.is_in_states = true;
    Values parts;
    for (size_t part = 0; part < identity.layout->shape.parts.size(); ++part) {
      Node* value = parts.emplace_back(value_of_part(object, part, block));
      if (is_virtual(value) && std::ranges::count(mentioned, value) == 0) mentioned.push_back(value);
    }
    state = shared_state(object, {.caller = state, .removed = object}, parts);
  }
  return state;
}

// Replaces the names of objects, and lists those that are still virtual.
FrameState* EscapeWalk::rename_values(FrameState* state, const Block* block, Values& mentioned) {
  if (state == nullptr) return nullptr;
  FrameState shape = *state;
  shape.caller = rename_values(state->caller, block, mentioned);
  const auto is_name = [&](Node* value) { return value != nullptr && is_virtual(meaning_of(value)); };
  if (shape.caller == state->caller && std::ranges::none_of(state->values, is_name)) return state;
  Values values(state->values.begin(), state->values.end());
  for (Node*& value : values) {
    if (!is_name(value)) continue;
    value = value_of(value, block);
    if (is_virtual(value) && std::ranges::count(mentioned, value) == 0) mentioned.push_back(value);
  }
  return shared_state(state, shape, values);
}

// Neighbours that have shared a state go on sharing one, and so can share a trap and their scopes. The
// subject is the state that is copied, or the object that is described.
FrameState* EscapeWalk::shared_state(const void* subject, const FrameState& shape, const Values& values) {
  FrameState*& last = last_states_[subject];
  if (last != nullptr && last->caller == shape.caller && std::ranges::equal(last->values, values))
    return last;
  last = graph_.new_state(shape, values.size());
  std::ranges::copy(values, last->values.begin());
  return last;
}

}  // namespace fermata::vm::jit
