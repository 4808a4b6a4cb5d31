// Finds the instruction boundaries, and expands the StackMapTable's frames.
#include "classfile/stack_map.hpp"

#include <algorithm>

#include "classfile/descriptor.hpp"

namespace fermata::vm {
namespace {

// The first frame type of each form.
constexpr uint8_t same_locals_one_item = 64, reserved = 128, same_locals_one_item_extended = 247,
                  same_extended = 251, full_frame = 255;

// Whether the instruction exists and ends inside the code, reading nothing beyond it.
bool is_decodable(Bytes bytecode, uint32_t bci) {
  if (bytecode[bci] >= opcode_count) return false;
  const Opcode opcode = opcode_at(bytecode, bci);
  const auto size = static_cast<int64_t>(bytecode.size());
  if (is_switch(opcode)) {
    const bool is_table = opcode == Opcode::tableswitch;
    const int64_t room = size - Switch::operands_start(bci);
    if (room < (is_table ? 12 : 8)) return false;
    const Switch cases(bytecode, bci);
    return cases.case_count() >= (is_table ? 1 : 0) && cases.operands_size() <= room;
  }
  if (opcode == Opcode::wide) {
    if (bci + 1 == size) return false;
    const Opcode widened = opcode_at(bytecode, bci + 1);
    if (!is_between(widened, Opcode::iload, Opcode::aload) &&
        !is_between(widened, Opcode::istore, Opcode::astore) && widened != Opcode::iinc &&
        widened != Opcode::ret)
      return false;
  }
  return bci + instruction_length(bytecode, bci) <= size;
}

}  // namespace

InstructionStarts::InstructionStarts(Bytes bytecode) : is_start_(bytecode.size()) {
  for (uint32_t bci = 0; bci < bytecode.size(); bci += instruction_length(bytecode, bci)) {
    if (!is_decodable(bytecode, bci)) refuse_code("Illegal or incomplete instruction at offset {}", bci);
    is_start_[bci] = true;
  }
}

StackMap::StackMap(const ClassFile& file, const MethodInfo& method, const InstructionStarts& starts)
    : constants_(file.constants), code_(method.code), starts_(starts), links_(1) {
  if ((method.flags & access::is_static) == 0) {
    const bool is_constructor = method.name == "<init>" && file.name() != object_type.name;
    append_local(entry_frame_,
                 is_constructor ? SlotType{SlotType::uninitialized_this} : SlotType::of_class(file.name()));
  }
  for_each_parameter(method.descriptor, [&](std::string_view type) {
    append_local(entry_frame_, SlotType::of_descriptor(type));
  });
  if (code_.stack_map_table.empty()) return;

  ByteReader reader(code_.stack_map_table, "StackMapTable");
  StackMapFrame frame = entry_frame_;
  for (uint16_t left = reader.u2(); left > 0; --left) {
    read_frame(frame, reader);
    if (!starts.contains(frame.bci))
      refuse_code("The stack map frame for offset {} is not at an instruction", frame.bci);
    frames_.push_back(frame);
    ++frame.bci;
  }
  reader.expect_end();
}

size_t StackMap::index_of_frame_at(uint32_t bci) const {
  const auto found = std::partition_point(frames_.begin(), frames_.end(),
                                          [&](const StackMapFrame& frame) { return frame.bci < bci; });
  if (found == frames_.end() || found->bci != bci)
    refuse_code("No stack map frame for offset {}", static_cast<int32_t>(bci));
  return found - frames_.begin();
}

void StackMap::read_frame(StackMapFrame& frame, ByteReader& reader) {
  const uint8_t form = reader.u1();
  if (form >= reserved && form < same_locals_one_item_extended)
    refuse_format("Reserved stack map frame type {}", form);
  frame.bci += form < reserved ? form % same_locals_one_item : reader.u2();
  frame.stack_depth = 0;
  if (form < same_locals_one_item) return;
  if (form <= same_locals_one_item_extended) {
    read_stack(frame, reader, 1);
  } else if (form < same_extended) {
    chop_locals(frame, same_extended - form);
  } else if (form < full_frame) {
    read_locals(frame, reader, form - same_extended);
  } else {
    frame = {.bci = frame.bci};
    read_locals(frame, reader, reader.u2());
    read_stack(frame, reader, reader.u2());
  }
}

SlotType StackMap::read_type(ByteReader& reader) const {
  switch (const uint8_t tag = reader.u1()) {
    case 0: return {};
    case 1: return int_type;
    case 2: return SlotType::of_primitive('F');
    case 3: return SlotType::of_primitive('D');
    case 4: return SlotType::of_primitive('J');
    case 5: return {SlotType::null};
    case 6: return {SlotType::uninitialized_this};
    case 7: {
      const uint16_t index = reader.u2();
      if (!constants_.has(index, Tag::class_name))
        refuse_format("Constant {} in a stack map frame is not a class", index);
      return SlotType::of_class_constant(constants_, index);
    }
    case 8: {
      const uint16_t creator = reader.u2();
      if (!starts_.contains(creator) || opcode_at(code_.bytecode, creator) != Opcode::new_)
        refuse_format("A stack map frame expects a new instruction at offset {}", creator);
      return {.kind = SlotType::uninitialized, .creator = creator};
    }
    default: refuse_format("Unknown type tag {} in a stack map frame", tag);
  }
}

void StackMap::read_locals(StackMapFrame& frame, ByteReader& reader, uint32_t count) {
  for (; count > 0; --count) append_local(frame, read_type(reader));
}

void StackMap::read_stack(StackMapFrame& frame, ByteReader& reader, uint32_t count) {
  frame.stack_start = stacks_.size();
  for (; count > 0; --count) {
    const SlotType type = read_type(reader);
    stacks_.push_back(type);
    if (type.is_two_slots()) stacks_.push_back(type.other_half());
    frame.is_this_uninitialized |= type.kind == SlotType::uninitialized_this;
  }
  frame.stack_depth = stacks_.size() - frame.stack_start;
  if (frame.stack_depth > code_.max_stack) refuse_format("A stack map frame exceeds max_stack");
}

void StackMap::append_local(StackMapFrame& frame, const SlotType& type) {
  const Link last = links_[frame.last_local];
  if (last.count == code_.max_locals) refuse_format("A stack map frame exceeds max_locals");
  const bool is_uninitialized_this = type.kind == SlotType::uninitialized_this;
  links_.push_back(
      {type, frame.last_local, last.count + 1, last.has_uninitialized_this || is_uninitialized_this});
  frame.last_local = links_.size() - 1;
  frame.is_this_uninitialized |= is_uninitialized_this;
  if (type.is_two_slots()) append_local(frame, type.other_half());
}

void StackMap::chop_locals(StackMapFrame& frame, uint32_t count) const {
  while (count > 0) {
    if (frame.last_local == 0) refuse_format("A stack map frame removes more locals than there are");
    const Link& last = links_[frame.last_local];
    frame.last_local = last.previous;
    if (last.type.kind != SlotType::second_half) --count;
  }
  frame.is_this_uninitialized = links_[frame.last_local].has_uninitialized_this;
}

}  // namespace fermata::vm
