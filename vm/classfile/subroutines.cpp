// Lays the unfolded instructions out as bytecode again. A jsr leaves null in place of its return address.
#include "classfile/subroutines.hpp"

#include <algorithm>
#include <numeric>

#include "classfile/bytecode.hpp"
#include "classfile/subroutine_graph.hpp"

namespace fermata::vm {
namespace {

constexpr size_t max_code_length = 65535;

Opcode negated(Opcode branch) {
  const Opcode first = branch >= Opcode::ifnull ? Opcode::ifnull : Opcode::ifeq;
  return static_cast<Opcode>(static_cast<int>(first) + (distance(first, branch) ^ 1));
}

class Emitter {
 public:
  Emitter(const Code& original, InlinedCode& result)
      : original_(original),
        result_(result),
        output_(result.bytecode),
        copies_(unfold_subroutines(original)),
        order_(copies_.size()),
        places_(copies_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::sort(order_.begin(), order_.end(), [&](uint32_t left, uint32_t right) {
      return std::pair(copies_[left].context, copies_[left].bci) <
             std::pair(copies_[right].context, copies_[right].bci);
    });
  }

  void run() {
    // Branches start short, and widen until all reach. The first pass of a round places, the second links.
    do {
      emit_all();
      emit_all();
    } while (widen_branches());
    Code& code = result_.code;
    code.max_stack = original_.max_stack;
    code.max_locals = original_.max_locals;
    code.constants = original_.constants;
    code.bytecode = output_;
    note_origins();
    copy_handlers();
    copy_line_numbers();
    copy_local_variables();
  }

 private:
  struct Place {
    uint16_t start = 0;
    uint16_t instruction_end = 0;  // Before the goto that may lead on to the next copy.
    uint16_t end = 0;
    bool is_wide = false;
  };

  void emit(Opcode opcode) { output_.push_back(static_cast<uint8_t>(opcode)); }
  void emit(uint32_t value, int size) {
    for (int byte = size - 1; byte >= 0; --byte) output_.push_back(value >> 8 * byte);
  }

  void emit_branch(Opcode opcode, uint32_t target) {
    const uint32_t offset = places_[target].start - output_.size();
    emit(opcode);
    emit(offset, opcode == Opcode::goto_w ? 4 : 2);
  }

  void emit_switch(const InstructionCopy& copy, Opcode opcode) {
    const Switch cases(original_.bytecode, copy.bci);
    const uint32_t start = output_.size(), count = cases.case_count();
    emit(opcode);
    output_.resize(Switch::operands_start(start));
    emit(places_[copy.branches[0]].start - start, 4);
    if (opcode == Opcode::tableswitch) emit(cases.key(0), 4);
    emit(opcode == Opcode::tableswitch ? cases.key(count - 1) : count, 4);
    for (uint32_t index = 0; index < count; ++index) {
      if (opcode == Opcode::lookupswitch) emit(cases.key(index), 4);
      emit(places_[copy.branches[index + 1]].start - start, 4);
    }
  }

  void emit_instruction(const InstructionCopy& copy, bool is_wide) {
    const Bytes bytecode = original_.bytecode;
    const Opcode opcode = opcode_at(bytecode, copy.bci);
    if (is_jsr(opcode)) {
      emit(Opcode::aconst_null);
    } else if (is_switch(opcode)) {
      emit_switch(copy, opcode);
    } else if (is_conditional_branch(opcode)) {
      if (is_wide) {
        emit(negated(opcode));
        emit(traits_of(opcode).length + traits_of(Opcode::goto_w).length, 2);
      }
      emit_branch(is_wide ? Opcode::goto_w : opcode, copy.branches[0]);
    } else if (copy.next == InstructionCopy::none || falls_through(bytecode, copy.bci)) {
      const Bytes instruction = bytecode.subspan(copy.bci, instruction_length(bytecode, copy.bci));
      output_.insert(output_.end(), instruction.begin(), instruction.end());
    }
  }

  void emit_all() {
    output_.clear();
    for (size_t position = 0; position < order_.size(); ++position) {
      const InstructionCopy& copy = copies_[order_[position]];
      Place& place = places_[order_[position]];
      place.start = output_.size();
      emit_instruction(copy, place.is_wide);
      place.instruction_end = output_.size();
      const bool is_next_adjacent = position + 1 < order_.size() && order_[position + 1] == copy.next;
      // A goto or ret is nothing but this jump, and must not vanish from its handlers' ranges.
      const bool is_jump = place.instruction_end == place.start;
      if (copy.next != InstructionCopy::none && (is_jump || !is_next_adjacent))
        emit_branch(place.is_wide ? Opcode::goto_w : Opcode::goto_, copy.next);
      place.end = output_.size();
      if (is_jump) place.instruction_end = place.end;
      if (output_.size() > max_code_length) refuse_oversized_subroutines();
    }
  }

  bool widen_branches() {
    bool has_widened = false;
    for (uint32_t index = 0; index < copies_.size(); ++index) {
      const InstructionCopy& copy = copies_[index];
      Place& place = places_[index];
      if (place.is_wide || copy.next == InstructionCopy::none) continue;
      const auto is_far = [&](uint32_t target) {
        return places_[target].start - place.start > INT16_MAX ||
               places_[target].start - place.end < INT16_MIN;
      };
      place.is_wide = is_far(copy.next) || (!copy.branches.empty() && is_far(copy.branches[0]));
      has_widened |= place.is_wide;
    }
    return has_widened;
  }

  void note_origins() {
    for (const uint32_t index : order_) {
      const auto bci = static_cast<uint16_t>(copies_[index].bci);
      result_.origins.resize(places_[index].start + 1, {bci, false});
      result_.origins.resize(places_[index].end, {bci, true});
    }
  }

  // An added goto stays outside the ranges: it runs after a store that the handler may not expect.
  void copy_handlers() {
    std::vector<std::vector<ExceptionHandler>> pieces(original_.handlers.size());
    for (const uint32_t index : order_) {
      const Place& place = places_[index];
      for (const auto [handler, target] : copies_[index].catchers) {
        std::vector<ExceptionHandler>& ranges = pieces[handler];
        if (ranges.empty() || ranges.back().end != place.start ||
            ranges.back().target != places_[target].start)
          ranges.push_back({place.start, 0, places_[target].start, original_.handlers[handler].catch_type});
        ranges.back().end = place.instruction_end;
      }
    }
    for (const auto& ranges : pieces)
      result_.code.handlers.insert(result_.code.handlers.end(), ranges.begin(), ranges.end());
  }

  void copy_line_numbers() {
    std::vector<const LineNumber*> entry_at(original_.bytecode.size());
    for (const LineNumber& entry : original_.line_numbers)
      if (entry_at[entry.start] == nullptr) entry_at[entry.start] = &entry;
    for (size_t bci = 1; bci < entry_at.size(); ++bci)
      if (entry_at[bci] == nullptr) entry_at[bci] = entry_at[bci - 1];
    std::vector<LineNumber>& lines = result_.code.line_numbers;
    for (const uint32_t index : order_) {
      const LineNumber* entry = entry_at[copies_[index].bci];
      if (entry != nullptr && (lines.empty() || lines.back().line != entry->line))
        lines.push_back({places_[index].start, entry->line});
    }
  }

  // Within a context the copies are in their original order, so a scope has one piece in each.
  void copy_local_variables() {
    constexpr size_t max_pieces = 1 << 20;
    std::vector<LocalVariable>& variables = result_.code.local_variables;
    const size_t contexts = copies_[order_.back()].context + 1;
    if (contexts * original_.local_variables.size() > max_pieces) refuse_oversized_subroutines();
    const auto start_of = [&](uint32_t context, uint32_t bci) -> uint16_t {
      const auto found = std::partition_point(order_.begin(), order_.end(), [&](uint32_t index) {
        return std::pair(copies_[index].context, copies_[index].bci) < std::pair(context, bci);
      });
      return found == order_.end() ? output_.size() : places_[*found].start;
    };
    for (const LocalVariable& variable : original_.local_variables) {
      for (uint32_t context = 0; context < contexts; ++context) {
        const uint16_t start = start_of(context, variable.start);
        const uint16_t length = start_of(context, variable.start + variable.length) - start;
        if (length != 0)
          variables.push_back({start, length, variable.name, variable.descriptor, variable.slot});
      }
    }
  }

  const Code& original_;
  InlinedCode& result_;
  std::vector<uint8_t>& output_;
  const std::vector<InstructionCopy> copies_;
  std::vector<uint32_t> order_;  // Indices of copies, as they are laid out.
  std::vector<Place> places_;    // By index of copy.
};

}  // namespace

std::unique_ptr<InlinedCode> inline_subroutines(const Code& code) {
  for (uint32_t bci = 0; bci < code.bytecode.size(); bci += instruction_length(code.bytecode, bci)) {
    if (!is_jsr(opcode_at(code.bytecode, bci))) continue;
    auto result = std::make_unique<InlinedCode>();
    Emitter(code, *result).run();
    return result;
  }
  return nullptr;
}

}  // namespace fermata::vm
