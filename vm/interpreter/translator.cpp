#include "interpreter/translator.hpp"

#include <bit>
#include <optional>

#include "classfile/bytecode.hpp"
#include "interpreter/interpreter.hpp"
#include "interpreter/operations.hpp"
#include "interpreter/watched_instructions.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "runtime/invoke/finalization.hpp"
#include "threads/events.hpp"

namespace fermata::vm {
namespace {

using enum Operation;

// By distance from iadd.
// clang-format off
constexpr Operation arithmetic_operations[] = {
    int_add, long_add, float_add, double_add, int_subtract, long_subtract, float_subtract, double_subtract,
    int_multiply, long_multiply, float_multiply, double_multiply, int_divide, long_divide, float_divide,
    double_divide, int_remainder, long_remainder, float_remainder, double_remainder, int_negate, long_negate,
    float_negate, double_negate, int_shift_left, long_shift_left, int_shift_right, long_shift_right,
    int_shift_unsigned, long_shift_unsigned, int_and, long_and, int_or, long_or, int_xor, long_xor};
// clang-format on
// By distance from iaload, or from iastore.
constexpr int element_kinds[] = {element_kind::integer,   element_kind::wide,         element_kind::integer,
                                 element_kind::wide,      element_kind::reference,    element_kind::byte,
                                 element_kind::character, element_kind::short_integer};

// Generated code can run for thousands of instructions without a loop or a call.
constexpr size_t instructions_per_poll = 512;

// By the operand of newarray (JVMS table 6.5.newarray-A).
constexpr uint8_t first_new_array_type = 4;
constexpr std::string_view new_array_types = "ZCFDBSIJ";

// The member of `fused`'s family that stands where `operation` does between `first` and `last`.
std::optional<Operation> counterpart(Operation operation, Operation first, Operation last, Operation fused) {
  if (operation < first || operation > last) return {};
  return fused + (static_cast<int>(operation) - static_cast<int>(first));
}

// The conditional branches stand in pairs of opposites.
Operation negation_of(Operation branch) {
  return if_zero_equal + ((static_cast<int>(branch) - static_cast<int>(if_zero_equal)) ^ 1);
}

std::optional<Operation> fuse_three(Operation first, Operation second, Operation third) {
  if (first != load) return {};
  if (second == constant) return counterpart(third, if_equal, if_at_most, load_constant_if_equal);
  if (second != load) return {};
  if (const auto fused = counterpart(third, if_equal, if_at_most, load_load_if_equal)) return fused;
  return counterpart(third, element_int, element_short, load_load_element_int);
}

// Only pairs in which the second consumes what the first pushed.
std::optional<Operation> fuse_with_consumer(Operation first, Operation second) {
  if (first == constant) {
    if (const auto fused = counterpart(second, int_add, int_xor, constant_int_add)) return fused;
    return counterpart(second, if_equal, if_at_most, constant_if_equal);
  }
  if (first != load) return {};
  if (second == array_length) return load_array_length;
  if (const auto fused = counterpart(second, int_add, int_xor, load_int_add)) return fused;
  if (const auto fused = counterpart(second, if_zero_equal, if_at_most, load_if_zero_equal)) return fused;
  if (const auto fused = counterpart(second, if_null, if_not_null, load_if_null)) return fused;
  return counterpart(second, element_int, element_short, load_element_int);
}

class Translator {
 public:
  Translator(const Method& method, const Code& code, Translation& result)
      : method_(method),
        registers_finalizer_(is_object_constructor(method)),
        code_(result.without_subroutines != nullptr ? result.without_subroutines->code : code),
        bytecode_(code_.bytecode),
        cells_(result.cells),
        cell_by_bci_(result.cell_by_bci),
        loops_(result.loops) {}

  void run() {
    cell_by_bci_.resize(bytecode_.size());
    cells_.reserve(bytecode_.size() + 2);
    if (method_.is_synchronized()) emit(enter_synchronized);
    emit(options.compile ? count_call : nothing);  // Tracing knows a method's entry by this cell.
    for (size_t count = 1; bci_ < bytecode_.size(); bci_ += instruction_length(bytecode_, bci_), ++count) {
      if (count % instructions_per_poll == 0) emit(jump_back, 1);  // To the next cell, only for its poll.
      cell_by_bci_[bci_] = cells_.size();
      translate(opcode_at(bytecode_, bci_));
    }
    for (const Jump& jump : jumps_) {
      cells_[jump.holder].operand = static_cast<int32_t>(cell_by_bci_[jump.target] - jump.origin);
    }
    fuse();
  }

 private:
  // A distance that is filled in once its target has a cell.
  struct Jump {
    size_t origin, holder;
    uint32_t target;
  };

  void emit(Operation operation, int32_t operand = 0, uint8_t small = 0) {
    starts_.push_back(cells_.size());
    cells_.push_back({static_cast<uint8_t>(operation), small, static_cast<uint16_t>(bci_), operand});
  }

  void emit_data(uint64_t bits) { cells_.push_back(std::bit_cast<Instruction>(bits)); }

  void emit_wide_constant(uint64_t bits) {
    emit(constant_wide);
    emit_data(bits);
  }

  void emit_unresolved(int data_cells) {
    emit(unresolved);
    for (int count = 0; count < data_cells; ++count) emit_data(0);
  }

  void emit_jump(Operation operation, uint32_t target) {
    jumps_.push_back({cells_.size(), cells_.size(), target});
    emit(operation);
  }

  // Only jumps poll, so a conditional branch that goes back becomes one that skips a jump.
  void translate_branch(std::optional<Operation> condition) {
    for_each_branch_target(bytecode_, bci_, [&](uint32_t target) {
      if (target > bci_) return emit_jump(condition.value_or(jump), target);
      // Its own cell, the jump's, and that of the loop's counter if there is a compiler to count for.
      if (condition) emit(negation_of(*condition), options.compile ? 3 : 2);
      if (!options.compile) return emit_jump(jump_back, target);
      loops_.push_back(
          {static_cast<uint16_t>(target), static_cast<uint16_t>(bci_), static_cast<uint32_t>(cells_.size())});
      emit_jump(count_loop, target);
      emit_data(0);
    });
  }

  void translate_switch(Operation operation) {
    const Switch cases(bytecode_, bci_);
    const size_t origin = cells_.size();
    const auto emit_case = [&](int32_t key, int32_t offset) {
      jumps_.push_back({origin, cells_.size(), bci_ + offset});
      emit_data(std::bit_cast<uint64_t>(SwitchCase{key, 0}));
    };
    emit(operation, static_cast<int32_t>(cases.case_count()));
    emit_case(operation == table_switch ? cases.key(0) : 0, cases.default_offset());
    for (uint32_t index = 0; index < cases.case_count(); ++index)
      emit_case(cases.key(index), cases.offset(index));
  }

  void translate_local(LocalAccess access) {
    const bool is_wide = access.type == 'J' || access.type == 'D';
    if (access.kind == LocalAccess::load) return emit(is_wide ? load_wide : load, access.slot);
    if (access.kind == LocalAccess::store) return emit(is_wide ? store_wide : store, access.slot);
    if (opcode_at(bytecode_, bci_) != Opcode::wide)
      return emit(increment_small, access.slot, bytecode_[bci_ + 2]);
    emit(increment, access.slot);
    emit_data(read_s2(&bytecode_[bci_ + 4]));
  }

  void translate_constant() {
    const Constant& entry = (*code_.constants)[constant_index_at(bytecode_, bci_)];
    if (entry.tag == Tag::int_value || entry.tag == Tag::float_value)
      return emit(constant, static_cast<int32_t>(entry.bits));
    if (entry.tag == Tag::long_value || entry.tag == Tag::double_value) return emit_wide_constant(entry.bits);
    emit_unresolved(1);
  }

  // JVMS 6.5 narrows what ireturn returns.
  void translate_int_return() {
    if (method_.result_type == Type::byte) emit(i2b);
    if (method_.result_type == Type::character) emit(i2c);
    if (method_.result_type == Type::short_integer) emit(i2s);
    emit(method_.result_type == Type::boolean ? return_boolean : return_value);
  }

  // False if the opcode is not of a family that is laid out in order.
  bool translate_family(Opcode opcode) {
    const auto in = [&](Opcode first, Opcode last) {
      return is_between(opcode, first, last) ? std::optional(distance(first, opcode)) : std::nullopt;
    };
    if (const auto access = local_access_at(bytecode_, bci_)) {
      translate_local(*access);
    } else if (const auto value = in(Opcode::iconst_m1, Opcode::iconst_5)) {
      emit(constant, *value - 1);
    } else if (const auto value = in(Opcode::lconst_0, Opcode::lconst_1)) {
      emit_wide_constant(*value);
    } else if (const auto value = in(Opcode::fconst_0, Opcode::fconst_2)) {
      emit(constant, std::bit_cast<int32_t>(static_cast<float>(*value)));
    } else if (const auto value = in(Opcode::dconst_0, Opcode::dconst_1)) {
      emit_wide_constant(std::bit_cast<uint64_t>(static_cast<double>(*value)));
    } else if (const auto step = in(Opcode::iaload, Opcode::saload)) {
      emit(element_int + element_kinds[*step]);
    } else if (const auto step = in(Opcode::iastore, Opcode::sastore)) {
      emit(set_element_int + element_kinds[*step]);
    } else if (const auto step = in(Opcode::pop, Opcode::swap)) {
      emit(pop + *step);
    } else if (const auto step = in(Opcode::iadd, Opcode::lxor)) {
      emit(arithmetic_operations[*step]);
    } else if (const auto step = in(Opcode::i2l, Opcode::i2s)) {
      emit(i2l + *step);
    } else if (const auto step = in(Opcode::fcmpl, Opcode::dcmpg)) {
      emit(float_compare + *step / 2, *step % 2 == 0 ? -1 : 1);
    } else if (const auto step = in(Opcode::ifeq, Opcode::if_acmpne)) {
      translate_branch(if_zero_equal + *step);
    } else if (const auto step = in(Opcode::ifnull, Opcode::ifnonnull)) {
      translate_branch(if_null + *step);
    } else if (in(Opcode::invokevirtual, Opcode::invokedynamic)) {
      emit_unresolved(call_cells - 1);
    } else {
      return false;
    }
    return true;
  }

  void translate(Opcode opcode) {
    if (translate_family(opcode)) return;
    switch (opcode) {
      case Opcode::nop: return emit(nothing);
      case Opcode::aconst_null: return emit(constant);
      case Opcode::bipush: return emit(constant, static_cast<int8_t>(bytecode_[bci_ + 1]));
      case Opcode::sipush: return emit(constant, read_s2(&bytecode_[bci_ + 1]));
      case Opcode::ldc:
      case Opcode::ldc_w:
      case Opcode::ldc2_w: return translate_constant();
      case Opcode::lcmp: return emit(long_compare);
      case Opcode::goto_:
      case Opcode::goto_w: return translate_branch({});
      case Opcode::tableswitch: return translate_switch(table_switch);
      case Opcode::lookupswitch: return translate_switch(lookup_switch);
      case Opcode::ireturn: return translate_int_return();
      case Opcode::freturn:
      case Opcode::areturn: return emit(return_value);
      case Opcode::lreturn:
      case Opcode::dreturn: return emit(return_wide);
      case Opcode::return_:
        if (registers_finalizer_) emit(make_finalizable);
        return emit(return_nothing);
      case Opcode::getstatic:
      case Opcode::putstatic: return emit_unresolved(1);
      case Opcode::newarray: {
        const auto type = static_cast<Type>(new_array_types[bytecode_[bci_ + 1] - first_new_array_type]);
        return emit(Operation::new_array, static_cast<int32_t>(primitive_array_class(type)->id));
      }
      case Opcode::arraylength: return emit(array_length);
      case Opcode::athrow: return emit(raise);
      case Opcode::monitorenter: return emit(monitor_enter);
      case Opcode::monitorexit: return emit(monitor_exit);
      default: return emit_unresolved(0);
    }
  }

  Operation operation_at(size_t index) const {
    return index < starts_.size() ? static_cast<Operation>(cells_[starts_[index]].operation) : nothing;
  }

  bool is_field_read(size_t index) const {
    return operation_at(index) == unresolved &&
           opcode_at(bytecode_, cells_[starts_[index]].bci) == Opcode::getfield;
  }

  // Whether the instruction is better off at the head of a fused operation than at the tail of one.
  bool leads(size_t index) const {
    const Operation first = operation_at(index), second = operation_at(index + 1);
    return fuse_three(first, second, operation_at(index + 2)) || fuse_with_consumer(first, second) ||
           (first == load && is_field_read(index + 1));
  }

  std::optional<Operation> fused_at(size_t index) const {
    const Operation first = operation_at(index), second = operation_at(index + 1);
    if (const auto fused = fuse_three(first, second, operation_at(index + 2))) return fused;
    if (const auto fused = fuse_with_consumer(first, second)) return fused;
    if (first == increment_small && second == jump_back) return increment_jump_back;
    if (leads(index + 1)) return {};
    if (first == load && (second == load || second == constant))
      return second == load ? load_load : load_constant;
    if (first == store && second == load) return store_load;
    return {};
  }

  void fuse() {
    for (size_t index = 0; index < starts_.size(); ++index) {
      // A field's type is unknown until it is resolved; see quicken_field.
      if (operation_at(index) == load && is_field_read(index + 1))
        cells_[starts_[index + 1]].small = follows_load;
      if (const auto fused = fused_at(index)) cells_[starts_[index]].operation = static_cast<uint8_t>(*fused);
    }
  }

  const Method& method_;
  const bool registers_finalizer_;
  const Code& code_;
  Bytes bytecode_;
  std::vector<Instruction>& cells_;
  std::vector<uint32_t>& cell_by_bci_;
  std::vector<LoopExtent>& loops_;
  std::vector<size_t> starts_;  // The cells that are not data.
  std::vector<Jump> jumps_;
  uint32_t bci_ = 0;
};

std::unique_ptr<Translation> make_translation(JavaThread& thread, Method* method, Slot* arguments) {
  auto translation = std::make_unique<Translation>();
  const NativeFrame frame(thread, method, arguments);
  try {
    const Code& code = method->info->code;
    const BlockedScope blocked(thread);
    translation->without_subroutines = inline_subroutines(code);
    Translator(*method, code, *translation).run();
  } catch (const ClassFileError& error) {
    throw_class_file_error(thread, error);
  }
  return translation;
}

}  // namespace

static void raise_loop_counts(const Method& method, uint32_t bci, uint64_t bits) {
  Translation& translation = translation_of(method);
  for (const LoopExtent& loop : translation.loops) {
    if (bci < loop.first_bci || bci > loop.last_bci) continue;
    // Races with the interpreter's count, which only guides a choice.
    const std::atomic_ref rounds(data_cell<uint64_t>(&translation.cells[loop.counting_cell]));
    rounds.store(rounds.load(std::memory_order_relaxed) | bits, std::memory_order_relaxed);
  }
}

void hasten_loops_around(const Method& method, uint32_t bci) {
  raise_loop_counts(method, bci, rounds_per_report - 1);
}

void mark_loops_as_hot(const Method& method, uint32_t bci) {
  constexpr uint64_t very_many = 1 << 30;
  raise_loop_counts(method, bci, very_many | (rounds_per_report - 1));
}

Instruction* translate(JavaThread& thread, Method* method, Slot* arguments) {
  if (method->is_native()) return nullptr;
  if (method->is_abstract()) throw_new(thread, errors::abstract_method, "'" + method->external_name() + "'");
  const MethodInfo* const info = method->info;
  std::unique_ptr<Translation> translation = make_translation(thread, method, arguments);
  if (method->info != info) return translate(thread, method, arguments);  // An agent has redefined it.
  if (watches_instructions) update_watched_instructions(*method, *translation);
  const std::lock_guard lock(metadata_lock);
  if (method->attachment == nullptr) {
    if (translation->without_subroutines != nullptr) method->code = &translation->without_subroutines->code;
    method->attachment = std::move(translation);
    // Ordered by the next two.
    method->countdown.store(options.compile_threshold, std::memory_order_relaxed);
    // These pair with the loads of every caller, and of the compiler.
    method->first_instruction.store(translation_of(*method).cells.data(), std::memory_order_release);
    method->instructions.store(translation_of(*method).cells.data(), std::memory_order_release);
  }
  return translation_of(*method).cells.data();
}

}  // namespace fermata::vm
