// What the parser needs to know of a method before it starts: its blocks, loops and live locals.
#pragma once

#include <vector>

#include "classfile/handler_ranges.hpp"
#include "jit/ir/bit_set.hpp"
#include "jit/ir/operations.hpp"
#include "jit/profile/profile.hpp"
#include "objects/class.hpp"

namespace fermata::vm::jit {

class Outline {
 public:
  struct Block {
    uint32_t start;
    bool is_loop_header = false;
    BitSet assigned_in_loop{0};
    std::vector<uint32_t> predecessors;
  };

  // The method has been translated. All before `entry` is left out, and so are the handlers that the profile
  // has seen no need for. Without a profile that is all of them.
  Outline(const Method& method, uint32_t entry, const Profile* profile);

  // In reverse postorder.
  const std::vector<Block>& blocks() const { return blocks_; }
  static constexpr int32_t no_block = -1;
  int32_t block_at(uint32_t bci) const { return block_by_bci_[bci]; }

  bool has_handlers_at(uint32_t bci) const;
  // Whether the instruction counts as a way into those handlers.
  bool leads_to_handlers(uint32_t bci) const { return leads_to_handlers_[bci]; }

  // Whether the local may be read, here or in a handler, before it is written.
  bool is_live(uint32_t bci, uint32_t local) const {
    return (live_[bci * words_ + local / 64] >> local % 64 & 1) != 0;
  }

  // Whether states need the local: it is live, or a debugger could ask for it.
  bool is_kept(uint32_t bci, uint32_t local) const {
    return is_live(bci, local) || (keeps_dead_locals_ && visible_kind(bci, local) != Kind::none);
  }
  // Kind::none unless it is kept.
  Kind kind_of_local(uint32_t bci, uint32_t local) const;

 private:
  template <typename Visit>
  void for_each_successor(uint32_t bci, Visit visit) const;
  template <typename Visit>
  void for_each_block_after(uint32_t start, Visit visit) const;
  void find_ways_to_handlers(const std::vector<uint32_t>& instructions, const Profile& profile);
  Kind visible_kind(uint32_t bci, uint32_t local) const;
  void find_arguments(const std::vector<uint32_t>& instructions);
  void find_liveness(const std::vector<uint32_t>& instructions);
  void find_blocks(const std::vector<uint32_t>& instructions, uint32_t entry);
  void find_assignments(uint32_t header, uint32_t latch, std::vector<bool>& seen);

  const Method& method_;
  const Code& code_;
  const bool keeps_dead_locals_;
  std::vector<Kind> arguments_;  // By slot, while keeps_dead_locals_. None for one that is reused.
  HandlerRanges handlers_;
  size_t words_;
  std::vector<uint64_t> live_;
  std::vector<bool> starts_block_, leads_to_handlers_;
  std::vector<int32_t> block_by_bci_;
  std::vector<Block> blocks_;
};

}  // namespace fermata::vm::jit
