#include "jit/x86/site_writer.hpp"

namespace fermata::vm::jit {
namespace {

Location checked(Location::Kind kind, size_t index) {
  if (index > Location::max_index) throw Bailout{"there are too many constants"};
  return {kind, static_cast<uint16_t>(index)};
}

}  // namespace

SiteWriter::SiteWriter(CompiledMethod& code, const Allocation& allocation,
                       std::span<const ObjectConstant> objects)
    : code_(code), allocation_(allocation), register_by_id_(allocation.word_of.size(), no_register) {
  number(0);  // The first number stands for every dead value.
  for (size_t slots = 0; const ObjectConstant& object : objects) {
    objects_.push_back(object.is_immortal ? number(reinterpret_cast<uintptr_t>(object.fixed_address))
                                          : checked(Location::object, slots++));
  }
}

Location SiteWriter::number(uint64_t bits) {
  const auto [entry, is_new] = numbers_.try_emplace(bits, code_.numbers.size());
  if (is_new) code_.numbers.push_back(bits);
  return checked(Location::number, entry->second);
}

Location SiteWriter::location_of(Place place) {
  if (place.is_register()) return {Location::in_register, place.reg};
  if (place.value->op == Op::removed) return checked(Location::removed, place.value->value);
  if (place.value->is_object()) return objects_[place.value->value - 1];
  return place.is_constant() ? number(bits_of(place.value))
                             : Location{Location::in_frame, allocation_.word_of[place.value->id]};
}

// Sites share their scopes, as nodes share their states. -1 for none.
int32_t SiteWriter::scope_of(const FrameState* state) {
  if (state == nullptr) return -1;
  if (const auto known = scopes_.find(state); known != scopes_.end()) return known->second;
  const int32_t caller = scope_of(state->caller);
  code_.scopes.push_back({state->method, caller, state->bci, state->operand_count, state->lock_count});
  code_.takes_locks |= state->lock_count != 0;
  return scopes_[state] = static_cast<int32_t>(code_.scopes.size() - 1);
}

void SiteWriter::write_values(const FrameState& state) {
  for (const Node* value : state.values) {
    code_.locations.push_back(
        value == nullptr
            ? Location{Location::number, 0}
            : location_of({value, value->is(trait::floating) ? no_register : register_by_id_[value->id]}));
  }
}

// A reference that is both in a register and in the frame is listed twice, since the collector must update
// both. A value of the state is listed once.
void SiteWriter::write(uint32_t offset, const Step& step) {
  std::vector<Location>& locations = code_.locations;
  const auto first = static_cast<uint32_t>(locations.size());
  for (const Place place : step.live) {
    if (place.value->kind == Kind::reference && may_collect(*step.node))
      locations.push_back(location_of(place));
    if (place.is_register()) register_by_id_[place.value->id] = place.reg;
  }
  const auto reference_count = static_cast<uint16_t>(locations.size() - first);
  const FrameState* innermost = step.node->state;
  uint8_t removed_count = 0;
  for (; innermost->removed != nullptr; innermost = innermost->caller) ++removed_count;
  code_.sites.push_back(
      {offset, scope_of(innermost), first, reference_count, removed_count, step.node->site_kind});
  for (const FrameState* state = innermost; state != nullptr; state = state->caller) write_values(*state);
  for (const FrameState* state = step.node->state; state != innermost; state = state->caller) {
    locations.push_back(location_of({state->removed}));
    write_values(*state);
  }
  for (const Place place : step.live) register_by_id_[place.value->id] = no_register;
}

}  // namespace fermata::vm::jit
