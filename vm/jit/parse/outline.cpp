#include "jit/parse/outline.hpp"

#include <algorithm>
#include <ranges>

#include "classfile/bytecode.hpp"
#include "classfile/descriptor.hpp"
#include "classfile/reference_maps.hpp"
#include "jit/parse/heap_view.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/invoke/finalization.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jit {

static Kind kind_of_access(const LocalAccess& access) {
  return access.type == 'A' ? Kind::reference : kind_of(static_cast<Type>(access.type));
}

Outline::Outline(const Method& method, uint32_t entry, const Profile* profile)
    : method_(method),
      code_(*method.code),
      keeps_dead_locals_(keeps_dead_locals.load(std::memory_order_relaxed) && !method.is_hidden()),
      handlers_(code_),
      words_(method.max_locals / 64 + 1) {
  std::vector<uint32_t> instructions;
  instructions.reserve(code_.bytecode.size());
  for (uint32_t bci = 0; bci < code_.bytecode.size(); bci += instruction_length(code_.bytecode, bci))
    instructions.push_back(bci);
  find_liveness(instructions);
  if (keeps_dead_locals_) find_arguments(instructions);
  if (is_object_constructor(method)) {
    // Its returns read the receiver.
    for (const uint32_t bci : instructions) live_[bci * words_] |= 1;
  }
  leads_to_handlers_.resize(code_.bytecode.size());
  if (profile != nullptr && !code_.handlers.empty()) find_ways_to_handlers(instructions, *profile);
  find_blocks(instructions, entry);
}

bool Outline::has_handlers_at(uint32_t bci) const {
  bool found = false;
  handlers_.for_each_covering(bci, [&](const ExceptionHandler&) { found = true; });
  return found;
}

// Once one handler is needed, each athrow counts too, since a finally block ends with one.
void Outline::find_ways_to_handlers(const std::vector<uint32_t>& instructions, const Profile& profile) {
  const auto threw = [&](uint32_t bci) { return profile.has(Profile::threw, bci) && has_handlers_at(bci); };
  if (std::ranges::none_of(instructions, threw)) return;
  for (const uint32_t bci : instructions)
    leads_to_handlers_[bci] =
        threw(bci) || (opcode_at(code_.bytecode, bci) == Opcode::athrow && has_handlers_at(bci));
}

template <typename Visit>
void Outline::for_each_successor(uint32_t bci, Visit visit) const {
  for_each_branch_target(code_.bytecode, bci, visit);
  const uint32_t next = bci + instruction_length(code_.bytecode, bci);
  if (falls_through(code_.bytecode, bci) && next < code_.bytecode.size()) visit(next);
}

// Backwards, and again until nothing changes. One pass is enough if no edge leads backwards.
void Outline::find_liveness(const std::vector<uint32_t>& instructions) {
  live_.resize(code_.bytecode.size() * words_);
  std::vector<uint64_t> live(words_);
  for (bool repeats = true; repeats;) {
    bool changed = false, looks_back = false;
    for (const uint32_t bci : std::views::reverse(instructions)) {
      const auto add_those_of = [&](uint32_t target) {
        looks_back |= target <= bci;
        for (size_t word = 0; word < words_; ++word) live[word] |= live_[target * words_ + word];
      };
      std::ranges::fill(live, 0);
      for_each_successor(bci, add_those_of);
      if (const auto access = local_access_at(code_.bytecode, bci)) {
        const uint64_t bit = uint64_t{1} << access->slot % 64;
        uint64_t& word = live[access->slot / 64];
        word = access->kind == LocalAccess::store ? word & ~bit : word | bit;
      }
      handlers_.for_each_covering(bci,
                                  [&](const ExceptionHandler& handler) { add_those_of(handler.target); });
      for (size_t word = 0; word < words_; ++word)
        changed |= std::exchange(live_[bci * words_ + word], live[word]) != live[word];
    }
    repeats = changed && looks_back;
  }
}

template <typename Visit>
void Outline::for_each_block_after(uint32_t start, Visit visit) const {
  for (uint32_t bci = start;;) {
    if (leads_to_handlers_[bci])
      handlers_.for_each_covering(bci, [&](const ExceptionHandler& handler) { visit(handler.target); });
    const uint32_t next = bci + instruction_length(code_.bytecode, bci);
    if (starts_block_[next]) return for_each_successor(bci, visit);
    bci = next;
  }
}

void Outline::find_blocks(const std::vector<uint32_t>& instructions, uint32_t entry) {
  const Bytes bytecode = code_.bytecode;
  starts_block_.resize(bytecode.size() + 1);
  starts_block_[entry] = starts_block_[bytecode.size()] = true;
  for (const uint32_t bci : instructions) {
    for_each_branch_target(bytecode, bci, [&](uint32_t target) { starts_block_[target] = true; });
    if (leads_to_handlers_[bci])
      handlers_.for_each_covering(
          bci, [&](const ExceptionHandler& handler) { starts_block_[handler.target] = true; });
    if (!falls_through(bytecode, bci) || is_conditional_branch(opcode_at(bytecode, bci))) {
      starts_block_[bci + instruction_length(bytecode, bci)] = true;
    }
  }

  // Depth first without recursion: a block's second appearance on the stack finishes it.
  block_by_bci_.assign(bytecode.size(), no_block);
  for (std::vector<std::pair<uint32_t, bool>> pending{{entry, false}}; !pending.empty();) {
    const auto [start, is_finished] = pending.back();
    pending.pop_back();
    if (is_finished) blocks_.push_back({start});
    if (std::exchange(block_by_bci_[start], 0) != no_block) continue;
    pending.emplace_back(start, true);
    for_each_block_after(start, [&](uint32_t target) {
      if (target >= entry) pending.emplace_back(target, false);
    });
  }
  std::ranges::reverse(blocks_);
  for (int32_t index = 0; const Block& block : blocks_) block_by_bci_[block.start] = index++;
  for (uint32_t index = 0; index < blocks_.size(); ++index) {
    for_each_block_after(blocks_[index].start, [&](uint32_t target) {
      if (target >= entry) blocks_[block_at(target)].predecessors.push_back(index);
    });
  }

  for (uint32_t header = 0; header < blocks_.size(); ++header) {
    std::vector<bool> seen;
    for (const uint32_t latch : blocks_[header].predecessors) {
      if (latch >= header) find_assignments(header, latch, seen);
    }
  }
}

void Outline::find_assignments(uint32_t header, uint32_t latch, std::vector<bool>& seen) {
  Block& loop = blocks_[header];
  if (!std::exchange(loop.is_loop_header, true)) loop.assigned_in_loop = BitSet(words_ * 64);
  seen.resize(blocks_.size());
  for (std::vector<uint32_t> pending{header, latch}; !pending.empty();) {
    const uint32_t index = pending.back();
    pending.pop_back();
    if (seen[index]) continue;
    seen[index] = true;
    const Block& block = blocks_[index];
    if (index != header) pending.insert(pending.end(), block.predecessors.begin(), block.predecessors.end());
    for (uint32_t bci = block.start; bci == block.start || !starts_block_[bci];
         bci += instruction_length(code_.bytecode, bci)) {
      const auto access = local_access_at(code_.bytecode, bci);
      if (access && access->kind != LocalAccess::load) loop.assigned_in_loop.add(access->slot);
    }
  }
}

void Outline::find_arguments(const std::vector<uint32_t>& instructions) {
  if (!method_.is_static()) arguments_.push_back(Kind::reference);
  for_each_parameter(method_.descriptor, [&](std::string_view parameter) {
    arguments_.push_back(kind_of(type_of(parameter)));
    if (is_wide(arguments_.back())) arguments_.push_back(Kind::none);
  });
  for (const uint32_t bci : instructions) {
    const auto access = local_access_at(code_.bytecode, bci);
    if (access && access->slot < arguments_.size() && arguments_[access->slot] != kind_of_access(*access))
      arguments_[access->slot] = Kind::none;
  }
}

// Debuggers show the arguments, and the variables that the class file names.
Kind Outline::visible_kind(uint32_t bci, uint32_t local) const {
  if (local < arguments_.size() && arguments_[local] != Kind::none) return arguments_[local];
  for (const LocalVariable& variable : code_.local_variables) {
    if (variable.slot == local && bci - variable.start < variable.length)
      return kind_of(type_of(code_.constants->utf8(variable.descriptor)));
  }
  return Kind::none;
}

// The interpreter's slots have no types, so this searches for an instruction that reads the local.
Kind Outline::kind_of_local(uint32_t bci, uint32_t local) const {
  if (!is_kept(bci, local)) return Kind::none;
  if (!is_live(bci, local)) {
    // Nothing has verified what the class file says of its variables.
    const Kind kind = visible_kind(bci, local);
    const ReferenceMap map = compute_reference_map(*code_.constants, *method_.info, code_, bci);
    return (kind == Kind::reference) == std::ranges::binary_search(map.locals, local) ? kind : Kind::none;
  }
  std::vector<bool> seen(code_.bytecode.size());
  for (std::vector<uint32_t> pending{bci};;) {
    const uint32_t at = pending.back();
    pending.pop_back();
    if (seen[at] || !is_live(at, local)) continue;
    seen[at] = true;
    const auto access = local_access_at(code_.bytecode, at);
    if (!access || access->slot != local) {
      for_each_successor(at, [&](uint32_t target) { pending.push_back(target); });
    } else if (access->kind != LocalAccess::store) {
      return kind_of_access(*access);
    }
    handlers_.for_each_covering(at,
                                [&](const ExceptionHandler& handler) { pending.push_back(handler.target); });
  }
}

}  // namespace fermata::vm::jit
