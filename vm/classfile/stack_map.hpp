// Decodes a method's StackMapTable (JVMS 4.7.4). Private to this folder.
//
// Frames share their locals as the encoding does, so memory is proportional to the attribute's size.
#pragma once

#include <vector>

#include "classfile/verification_types.hpp"

namespace fermata::vm {

// Where the instructions of unverified code start. Refuses code that does not decode.
class InstructionStarts {
 public:
  explicit InstructionStarts(Bytes bytecode);

  bool contains(size_t bci) const { return bci < is_start_.size() && is_start_[bci]; }

 private:
  std::vector<bool> is_start_;
};

struct StackMapFrame {
  uint32_t bci = 0;
  uint32_t last_local = 0;  // A link of the StackMap.
  uint32_t stack_start = 0, stack_depth = 0;
  bool is_this_uninitialized = false;
};

class StackMap {
 public:
  StackMap(const ClassFile& file, const MethodInfo& method, const InstructionStarts& starts);

  // What the descriptor says of the method's entry.
  const StackMapFrame& entry_frame() const { return entry_frame_; }
  const std::vector<StackMapFrame>& frames() const { return frames_; }
  // Refuses the code if it has none there.
  size_t index_of_frame_at(uint32_t bci) const;

  std::span<const SlotType> stack_of(const StackMapFrame& frame) const {
    return std::span(stacks_).subspan(frame.stack_start, frame.stack_depth);
  }
  uint32_t local_count(const StackMapFrame& frame) const { return links_[frame.last_local].count; }
  // Visits each slot and its type, from the highest down.
  template <typename Visit>
  void for_each_local(const StackMapFrame& frame, const Visit& visit) const {
    for (uint32_t link = frame.last_local; link != 0; link = links_[link].previous)
      visit(links_[link].count - 1, links_[link].type);
  }

 private:
  // The last of `count` locals. Link 0 is the empty list.
  struct Link {
    SlotType type;
    uint32_t previous = 0, count = 0;
    bool has_uninitialized_this = false;  // Here or before.
  };

  void read_frame(StackMapFrame& frame, ByteReader& reader);
  SlotType read_type(ByteReader& reader) const;
  void read_locals(StackMapFrame& frame, ByteReader& reader, uint32_t count);
  void read_stack(StackMapFrame& frame, ByteReader& reader, uint32_t count);
  void append_local(StackMapFrame& frame, const SlotType& type);
  void chop_locals(StackMapFrame& frame, uint32_t count) const;

  const ConstantPool& constants_;
  const Code& code_;
  const InstructionStarts& starts_;
  std::vector<Link> links_;
  std::vector<SlotType> stacks_;
  StackMapFrame entry_frame_;
  std::vector<StackMapFrame> frames_;
};

}  // namespace fermata::vm
