// Follows return addresses through the stack and the locals to find every context of every instruction.
#include "classfile/subroutine_graph.hpp"

#include <algorithm>
#include <map>

#include "classfile/byte_reader.hpp"
#include "classfile/descriptor.hpp"
#include "classfile/handler_ranges.hpp"

namespace fermata::vm {
namespace {

// Nested subroutines multiply, so time and memory need limits. Both are far above what 64 KiB of
// compiled code takes.
constexpr size_t max_copies = 1 << 17, max_steps = 1 << 27, steps_per_stored_item = 32;

struct ReturnAddress {
  bool is_on_stack;
  uint32_t slot;  // On the stack, counted from the top.
  uint32_t target;

  auto operator<=>(const ReturnAddress&) const = default;
};

using Context = std::vector<ReturnAddress>;

class Unfolder {
 public:
  explicit Unfolder(const Code& code)
      : code_(code), handlers_(code), bytecode_(code.bytecode), predecessors_(bytecode_.size() + 1) {}

  std::vector<InstructionCopy> run() {
    find_predecessors();
    copy_of({}, 0);
    for (uint32_t index = 0; index < copies_.size(); ++index) {
      InstructionCopy linked = link(copies_[index]);
      copies_[index] = std::move(linked);
    }
    return std::move(copies_);
  }

 private:
  struct Edge {
    uint32_t from;
    bool is_exceptional;
  };

  void spend(size_t steps) {
    steps_ += steps;
    if (steps_ > max_steps) refuse_oversized_subroutines();
  }

  // Here a jsr leads both into its subroutine and past it, and a ret leads nowhere.
  void find_predecessors() {
    for (uint32_t bci = 0; bci < bytecode_.size(); bci += instruction_length(bytecode_, bci)) {
      const auto add = [&](uint32_t target, bool is_exceptional = false) {
        spend(steps_per_stored_item);
        predecessors_[target].push_back({bci, is_exceptional});
      };
      for_each_branch_target(bytecode_, bci, add);
      if (falls_through(bytecode_, bci) || is_jsr(opcode_at(bytecode_, bci)))
        add(bci + instruction_length(bytecode_, bci));
      handlers_.for_each_covering(bci, [&](const ExceptionHandler& handler) { add(handler.target, true); });
      if (const auto local = local_access_at(bytecode_, bci); local && local->kind == LocalAccess::ret)
        returns_by_slot_[local->slot].push_back(bci);
    }
  }

  bool overwrites(uint32_t bci, uint32_t slot) const {
    const auto local = local_access_at(bytecode_, bci);
    return local && local->kind == LocalAccess::store && slot - local->slot < slots_for(local->type);
  }

  // Whether a ret can use the local from `bci` on, before the current subroutine returns.
  bool is_live(uint32_t slot, uint32_t bci) {
    std::vector<bool>& live = liveness_by_slot_[slot];
    if (!live.empty()) return live[bci];
    spend(bytecode_.size());
    live.resize(bytecode_.size() + 1);
    for (std::vector<uint32_t> pending = returns_by_slot_[slot]; !pending.empty();) {
      const uint32_t current = pending.back();
      pending.pop_back();
      if (live[current]) continue;
      live[current] = true;
      spend(predecessors_[current].size());
      for (const Edge& edge : predecessors_[current])
        if (edge.is_exceptional || !overwrites(edge.from, slot)) pending.push_back(edge.from);
    }
    return live[bci];
  }

  // Keeps the addresses that are live at `bci`, or where another kept address leads.
  Context without_dead_addresses(Context candidates, uint32_t bci) {
    Context kept;
    for (size_t followed = 0;; bci = kept[followed++].target) {
      spend(candidates.size() * steps_per_stored_item);
      std::erase_if(candidates, [&](const ReturnAddress& address) {
        const bool is_needed = address.is_on_stack || is_live(address.slot, bci);
        if (is_needed) kept.push_back(address);
        return is_needed;
      });
      if (followed == kept.size()) break;
    }
    std::sort(kept.begin(), kept.end());
    return kept;
  }

  uint32_t copy_of(const Context& addresses, uint32_t bci) {
    spend(steps_per_stored_item);
    const auto [context, is_new_context] =
        context_numbers_.try_emplace(without_dead_addresses(addresses, bci), contexts_.size());
    if (is_new_context) contexts_.push_back(&context->first);
    const auto [copy, is_new_copy] = copy_numbers_.try_emplace({context->second, bci}, copies_.size());
    if (is_new_copy) copies_.push_back({context->second, bci});
    if (copies_.size() > max_copies) refuse_oversized_subroutines();
    return copy->second;
  }

  // Where the addresses are once the instruction has run.
  Context after(const Context& before, uint32_t bci) const {
    const Opcode opcode = opcode_at(bytecode_, bci);
    const auto shuffle = shuffle_of(opcode);
    const auto local = local_access_at(bytecode_, bci);
    const StackEffect effect =
        shuffle ? StackEffect{shuffle->taken, static_cast<uint32_t>(shuffle->order.size()), false}
                : stack_effect_at(*code_.constants, bytecode_, bci);
    Context result;
    for (const ReturnAddress& address : before) {
      if (!address.is_on_stack) {
        if (!overwrites(bci, address.slot)) result.push_back(address);
      } else if (address.slot >= effect.popped) {
        result.push_back({true, address.slot - effect.popped + effect.pushed, address.target});
      } else if (local) {
        result.push_back({false, local->slot, address.target});
      } else if (shuffle) {
        for (uint32_t slot = 0; slot < effect.pushed; ++slot)
          if (shuffle->order[effect.pushed - 1 - slot] - '0' + address.slot == effect.popped - 1)
            result.push_back({true, slot, address.target});
      }
    }
    if (is_jsr(opcode)) result.push_back({true, 0, bci + instruction_length(bytecode_, bci)});
    return result;
  }

  uint32_t return_target(const Context& context, uint32_t slot) const {
    for (const ReturnAddress& address : context)
      if (!address.is_on_stack && address.slot == slot && address.target < bytecode_.size())
        return address.target;
    refuse(java_error::verify, "Local {} holds no return address for ret", slot);
  }

  InstructionCopy link(InstructionCopy copy) {
    const uint32_t bci = copy.bci;
    const Opcode opcode = opcode_at(bytecode_, bci);
    Context before = *contexts_[copy.context];
    const Context context = after(before, bci);
    const auto local = local_access_at(bytecode_, bci);
    if (local && local->kind == LocalAccess::ret)
      copy.next = copy_of(context, return_target(context, local->slot));
    if (falls_through(bytecode_, bci)) copy.next = copy_of(context, bci + instruction_length(bytecode_, bci));
    for_each_branch_target(bytecode_, bci, [&](uint32_t target) {
      if (is_switch(opcode) || is_conditional_branch(opcode)) {
        copy.branches.push_back(copy_of(context, target));
      } else {
        copy.next = copy_of(context, target);
      }
    });
    std::erase_if(before, [](const ReturnAddress& address) { return address.is_on_stack; });
    handlers_.for_each_covering(bci, [&](const ExceptionHandler& handler) {
      spend(1);
      const auto index = static_cast<uint32_t>(&handler - code_.handlers.data());
      copy.catchers.push_back({index, copy_of(before, handler.target)});
    });
    return copy;
  }

  const Code& code_;
  const HandlerRanges handlers_;
  const Bytes bytecode_;
  size_t steps_ = 0;
  std::vector<std::vector<Edge>> predecessors_;
  std::map<uint32_t, std::vector<uint32_t>> returns_by_slot_;
  std::map<uint32_t, std::vector<bool>> liveness_by_slot_;
  std::map<Context, uint32_t> context_numbers_;
  std::vector<const Context*> contexts_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> copy_numbers_;
  std::vector<InstructionCopy> copies_;
};

}  // namespace

std::vector<InstructionCopy> unfold_subroutines(const Code& code) { return Unfolder(code).run(); }

void refuse_oversized_subroutines() {
  refuse(java_error::linkage,
         "A method is too large once its jsr subroutines are inlined (the limit is 65535 bytes)");
}

}  // namespace fermata::vm
