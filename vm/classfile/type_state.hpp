// The types of the locals and the operand stack as the verifier walks a method. Private to this folder.
//
// Every operation refuses the code if the types do not allow it. A long or a double moves as a whole.
#pragma once

#include "classfile/stack_map.hpp"

namespace fermata::vm {

class TypeState {
 public:
  TypeState(const Code& code, const StackMap& map, TypeOracle& oracle, WorkLimit& work);

  void push(const SlotType& type);
  SlotType pop(const SlotType& expected);  // Returns the type found.
  SlotType pop_reference();                // Uninitialized objects too.
  void shuffle(const Shuffle& shuffle);

  SlotType local(uint32_t slot) const { return slot < locals_.size() ? locals_[slot] : SlotType(); }
  void set_local(uint32_t slot, const SlotType& type);
  // Replaces every copy of an uninitialized object.
  void initialize(const SlotType& object, const SlotType& initialized);

  bool is_this_uninitialized() const { return is_this_uninitialized_; }
  void mark_this_initialized();
  // Changes whenever the locals or is_this_uninitialized do.
  uint32_t locals_version() const { return locals_version_; }

  void become(const StackMapFrame& frame);
  // That control may pass to the frame at `bci`, with the present stack or with an exception alone.
  void check_jump(uint32_t bci) { check_transfer(bci, stack_); }
  void check_throw(uint32_t bci, const SlotType& exception) { check_transfer(bci, {&exception, 1}); }

 private:
  SlotType pop_slot();
  void push_slot(const SlotType& type);
  void check_transfer(uint32_t bci, std::span<const SlotType> stack);

  const Code& code_;
  const StackMap& map_;
  TypeOracle& oracle_;
  WorkLimit& work_;
  std::vector<SlotType> locals_;  // Those beyond its end are top.
  std::vector<SlotType> stack_;
  bool is_this_uninitialized_ = false;
  uint32_t locals_version_ = 0;
  std::vector<uint32_t> version_accepted_by_frame_;
};

}  // namespace fermata::vm
