// A forward dataflow analysis over basic blocks, with one bit per slot. Paths meet by intersection.
#include "classfile/reference_maps.hpp"

#include <algorithm>

#include "classfile/bytecode.hpp"
#include "classfile/descriptor.hpp"
#include "classfile/handler_ranges.hpp"

namespace fermata::vm {
namespace {

constexpr uint32_t none = ~0U;

uint32_t words_for(uint32_t bits) { return (bits + 63) / 64; }

class Analysis {
 public:
  Analysis(const ConstantPool& constants, const MethodInfo& method, const Code& code, uint32_t bci)
      : constants_(constants),
        code_(code),
        handlers_(code),
        goal_(bci),
        block_at_(code.bytecode.size() + 1, none) {
    find_blocks_and_locals(method);
    state_.resize(local_words_ + words_for(code.max_stack + 1));
    for_each_reference_argument(method, [&](uint32_t slot) { set(bit_of_local_[slot], true); });
    flow_to(0, state_.data(), 0);
  }

  ReferenceMap run() {
    while (first_pending_ < blocks_.size()) {
      const uint32_t index = first_pending_++;
      if (blocks_[index].is_pending) interpret(index);
    }
    ReferenceMap map;
    const Block& goal = blocks_[block_at_[goal_]];
    if (goal.state == none) return map;
    load(goal);
    for (uint32_t slot = 0; slot < bit_of_local_.size(); ++slot)
      if (bit_of_local_[slot] != none && get(bit_of_local_[slot])) map.locals.push_back(slot);
    for (uint32_t slot = 0; slot < depth_; ++slot)
      if (get(stack_bit(slot))) map.stack.push_back(slot);
    map.stack_depth = depth_;
    return map;
  }

 private:
  struct Block {
    uint32_t start;
    uint32_t state = none;  // Where its entry state lies in entry_states_.
    uint32_t depth = 0;
    bool is_pending = false;
  };

  template <typename Visit>
  static void for_each_reference_argument(const MethodInfo& method, const Visit& visit) {
    uint32_t slot = 0;
    if ((method.flags & access::is_static) == 0) visit(slot++);
    for_each_parameter(method.descriptor, [&](std::string_view type) {
      if (is_reference_type(type[0])) visit(slot);
      slot += slots_for(type[0]);
    });
  }

  // Only locals that ever hold a reference get a bit, so the cost does not grow with max_locals.
  void find_blocks_and_locals(const MethodInfo& method) {
    uint32_t local_bits = 0;
    const auto track = [&](uint32_t slot) {
      if (slot >= bit_of_local_.size()) bit_of_local_.resize(slot + 1, none);
      if (bit_of_local_[slot] == none) bit_of_local_[slot] = local_bits++;
    };
    const auto start_block = [&](uint32_t bci) { block_at_[bci] = 0; };
    for_each_reference_argument(method, track);
    start_block(0);
    start_block(goal_);
    for (const ExceptionHandler& handler : code_.handlers)
      for (const uint32_t bci : {handler.start, handler.end, handler.target}) start_block(bci);
    const Bytes bytecode = code_.bytecode;
    for (uint32_t bci = 0; bci < bytecode.size(); bci += instruction_length(bytecode, bci)) {
      for_each_branch_target(bytecode, bci, start_block);
      const auto local = local_access_at(bytecode, bci);
      if (local && local->kind == LocalAccess::store && local->type == 'A') track(local->slot);
    }
    for (uint32_t bci = 0; bci < bytecode.size(); ++bci) {
      if (block_at_[bci] == none) continue;
      block_at_[bci] = blocks_.size();
      blocks_.push_back({bci});
    }
    local_words_ = words_for(local_bits);
  }

  uint32_t stack_bit(uint32_t slot) const { return local_words_ * 64 + slot; }
  bool get(uint32_t bit) const { return (state_[bit / 64] >> bit % 64 & 1) != 0; }
  void set(uint32_t bit, bool value) {
    state_[bit / 64] = (state_[bit / 64] & ~(uint64_t{1} << bit % 64)) | uint64_t{value} << bit % 64;
  }
  void push(bool is_reference) { set(stack_bit(depth_++), is_reference); }
  // Bits above the stack stay clear, so that equal states are equal words.
  bool pop() {
    const bool was_reference = get(stack_bit(--depth_));
    set(stack_bit(depth_), false);
    return was_reference;
  }

  void load(const Block& block) {
    std::fill_n(state_.begin() + local_words_, words_for(depth_), 0);
    depth_ = block.depth;
    std::copy_n(entry_states_.begin() + block.state, local_words_ + words_for(depth_), state_.begin());
  }

  void flow_to(uint32_t bci, const uint64_t* state, uint32_t depth) {
    Block& block = blocks_[block_at_[bci]];
    const uint32_t words = local_words_ + words_for(depth);
    if (block.state == none) {
      block.state = entry_states_.size();
      block.depth = depth;
      entry_states_.insert(entry_states_.end(), state, state + words);
    } else {
      uint64_t lost = 0;
      for (uint32_t word = 0; word < words; ++word) {
        lost |= entry_states_[block.state + word] & ~state[word];
        entry_states_[block.state + word] &= state[word];
      }
      if (lost == 0) return;
    }
    block.is_pending = true;
    first_pending_ = std::min(first_pending_, block_at_[bci]);
  }

  // A block runs on past conditional branches, and lies wholly inside or outside each handler's range.
  void interpret(uint32_t index) {
    Block& block = blocks_[index];
    block.is_pending = false;
    load(block);
    thrown_.assign(state_.begin(), state_.begin() + local_words_);
    thrown_.push_back(1);
    const Bytes bytecode = code_.bytecode;
    for (uint32_t bci = block.start;;) {
      const uint32_t next = bci + instruction_length(bytecode, bci);
      const bool is_last = next == bytecode.size() || block_at_[next] != none;
      execute(bci, is_last);
      for_each_branch_target(bytecode, bci, [&](uint32_t target) { flow_to(target, state_.data(), depth_); });
      if (!falls_through(bytecode, bci)) break;
      if (is_last) {
        flow_to(next, state_.data(), depth_);
        break;
      }
      bci = next;
    }
    handlers_.for_each_covering(
        block.start, [&](const ExceptionHandler& handler) { flow_to(handler.target, thrown_.data(), 1); });
  }

  void execute(uint32_t bci, bool ends_block) {
    const Bytes bytecode = code_.bytecode;
    if (const auto shuffle = shuffle_of(opcode_at(bytecode, bci))) {
      bool taken[4] = {};
      for (uint32_t slot = shuffle->taken; slot > 0; --slot) taken[slot - 1] = pop();
      for (const char slot : shuffle->order) push(taken[slot - '0']);
      return;
    }
    const StackEffect effect = stack_effect_at(constants_, bytecode, bci);
    for (uint32_t slot = 0; slot < effect.popped; ++slot) pop();
    for (uint32_t slot = 0; slot < effect.pushed; ++slot) push(effect.pushes_reference);
    const auto local = local_access_at(bytecode, bci);
    if (!local || local->kind != LocalAccess::store) return;
    for (uint32_t slot = local->slot; slot < local->slot + effect.popped && slot < bit_of_local_.size();
         ++slot) {
      const uint32_t bit = bit_of_local_[slot];
      if (bit == none) continue;
      set(bit, local->type == 'A');
      // A handler sees the locals before each instruction, so never the result of the block's last store.
      if (local->type != 'A' && !ends_block) thrown_[bit / 64] &= ~(uint64_t{1} << bit % 64);
    }
  }

  const ConstantPool& constants_;
  const Code& code_;
  const HandlerRanges handlers_;
  const uint32_t goal_;
  std::vector<uint32_t> block_at_, bit_of_local_;
  std::vector<Block> blocks_;
  uint32_t first_pending_ = 0, local_words_ = 0;
  // A state is local_words_ words of locals, then the stack.
  std::vector<uint64_t> entry_states_, state_;
  uint32_t depth_ = 0;
  std::vector<uint64_t> thrown_;  // What the current block hands to its handlers.
};

}  // namespace

ReferenceMap compute_reference_map(const ConstantPool& constants, const MethodInfo& method, const Code& code,
                                   uint32_t bci) {
  return Analysis(constants, method, code, bci).run();
}

}  // namespace fermata::vm
