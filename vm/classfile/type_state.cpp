// Moves types between the stack and the locals, and compares them with stack map frames (JVMS 4.10.1.4).
#include "classfile/type_state.hpp"

#include <algorithm>

namespace fermata::vm {

TypeState::TypeState(const Code& code, const StackMap& map, TypeOracle& oracle, WorkLimit& work)
    : code_(code), map_(map), oracle_(oracle), work_(work), version_accepted_by_frame_(map.frames().size()) {
  become(map.entry_frame());
}

void TypeState::push_slot(const SlotType& type) {
  if (stack_.size() == code_.max_stack) refuse_code("The operand stack exceeds max_stack");
  stack_.push_back(type);
}

SlotType TypeState::pop_slot() {
  if (stack_.empty()) refuse_code("The operand stack is empty");
  const SlotType type = stack_.back();
  stack_.pop_back();
  return type;
}

void TypeState::push(const SlotType& type) {
  push_slot(type);
  if (type.is_two_slots()) push_slot(type.other_half());
}

SlotType TypeState::pop(const SlotType& expected) {
  SlotType found = pop_slot();
  if (found.kind == SlotType::second_half) found = pop_slot();
  if (!oracle_.is_assignable(found, expected))
    refuse_code("Expected {} on the operand stack, but found {}", expected.describe(), found.describe());
  return found;
}

SlotType TypeState::pop_reference() {
  const SlotType found = pop_slot();
  if (!found.is_any_reference())
    refuse_code("Expected a reference on the operand stack, but found {}", found.describe());
  return found;
}

void TypeState::shuffle(const Shuffle& shuffle) {
  const auto check_start = [](const SlotType& type) {
    if (type.kind == SlotType::second_half) refuse_code("The instruction splits a long or a double");
  };
  SlotType taken[4];
  for (uint32_t slot = shuffle.taken; slot > 0; --slot) {
    taken[slot - 1] = pop_slot();
    if (taken[slot - 1].kind == SlotType::top) refuse_code("The instruction moves an unusable value");
  }
  check_start(taken[0]);
  char previous = 0;
  for (const char slot : shuffle.order) {
    if (slot != previous + 1) check_start(taken[slot - '0']);
    push_slot(taken[slot - '0']);
    previous = slot;
  }
}

void TypeState::set_local(uint32_t slot, const SlotType& type) {
  const uint32_t last = slot + (type.is_two_slots() ? 1 : 0);
  if (last >= code_.max_locals) refuse_code("Local {} lies beyond max_locals", last);
  if (last >= locals_.size()) {
    work_.spend(last - locals_.size());
    locals_.resize(last + 1);
  }
  work_.spend_on(type.name);
  if (locals_[slot] == type) return;
  if (locals_[slot].kind == SlotType::second_half) locals_[slot - 1] = {};
  if (locals_[last].is_two_slots()) locals_[last + 1] = {};
  locals_[slot] = type;
  if (last != slot) locals_[last] = type.other_half();
  ++locals_version_;
}

void TypeState::initialize(const SlotType& object, const SlotType& initialized) {
  work_.spend(locals_.size() + stack_.size());
  std::replace(stack_.begin(), stack_.end(), object, initialized);
  std::replace(locals_.begin(), locals_.end(), object, initialized);
  ++locals_version_;
}

void TypeState::mark_this_initialized() {
  is_this_uninitialized_ = false;
  ++locals_version_;
}

void TypeState::become(const StackMapFrame& frame) {
  locals_.resize(map_.local_count(frame));
  work_.spend(locals_.size());
  map_.for_each_local(frame, [&](uint32_t slot, const SlotType& type) { locals_[slot] = type; });
  const std::span<const SlotType> stack = map_.stack_of(frame);
  stack_.assign(stack.begin(), stack.end());
  is_this_uninitialized_ = frame.is_this_uninitialized;
  ++locals_version_;
}

void TypeState::check_transfer(uint32_t bci, std::span<const SlotType> stack) {
  work_.spend(4);
  const size_t index = map_.index_of_frame_at(bci);
  const StackMapFrame& frame = map_.frames()[index];
  const auto check = [&](std::string_view area, uint32_t slot, const SlotType& found,
                         const SlotType& expected) {
    if (!oracle_.is_assignable(found, expected))
      refuse_code("The stack map frame for offset {} expects {} in {} {}, but gets {}", bci,
                  expected.describe(), area, slot, found.describe());
  };
  if (stack.size() != frame.stack_depth)
    refuse_code("The stack map frame for offset {} expects {} stack slots, but gets {}", bci,
                frame.stack_depth, stack.size());
  if (version_accepted_by_frame_[index] != locals_version_) {
    map_.for_each_local(
        frame, [&](uint32_t slot, const SlotType& expected) { check("local", slot, local(slot), expected); });
    version_accepted_by_frame_[index] = locals_version_;
  }
  for (uint32_t slot = 0; slot < stack.size(); ++slot)
    check("stack slot", slot, stack[slot], map_.stack_of(frame)[slot]);
  if (is_this_uninitialized_ && !frame.is_this_uninitialized)
    refuse_code("The stack map frame for offset {} expects this to be initialized", bci);
}

}  // namespace fermata::vm
