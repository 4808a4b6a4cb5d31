// Constants, locals, the operand stack and arithmetic.
#include <algorithm>
#include <bit>

#include "jit/parse/parser.hpp"

namespace fermata::vm::jit {

bool Parser::parse_value_instruction() {
  if (const auto access = local_access_at(bytecode_, bci_)) {
    parse_local(*access);
  } else if (is_between(opcode_, Opcode::aconst_null, Opcode::ldc2_w)) {
    parse_constant();
  } else if (is_between(opcode_, Opcode::iadd, Opcode::dcmpg)) {
    parse_arithmetic();
  } else if (const auto shuffle = shuffle_of(opcode_)) {
    depth_ -= shuffle->taken;
    std::array<Node*, 4> taken{};
    std::copy_n(&values_.operands[depth_], shuffle->taken, taken.begin());
    for (const char digit : shuffle->order) values_.operands[depth_++] = taken[digit - '0'];
  } else {
    return opcode_ == Opcode::nop;
  }
  return true;
}

void Parser::parse_local(LocalAccess access) {
  Node*& local = values_.locals[access.slot];
  if (access.kind == LocalAccess::store) {
    local = pop(access.type);
    return;
  }
  if (local == nullptr) throw Bailout{"a local is read before it is written"};
  if (access.kind == LocalAccess::load) return push(local);
  const int32_t amount =
      opcode_ == Opcode::wide ? read_s2(&bytecode_[bci_ + 4]) : static_cast<int8_t>(bytecode_[bci_ + 2]);
  local = compute(Op::add, local, graph_.int_constant(amount));
}

// The translation has the value, or the cell with it.
void Parser::parse_constant() {
  if (opcode_ == Opcode::aconst_null) return push(graph_.null());
  const ConstantPool& constants = method_->holder->constants();
  const Type type = opcode_ >= Opcode::ldc
                        ? type_of(loadable_descriptor(constants, constant_index_at(bytecode_, bci_)))
                        : static_cast<Type>(traits_of(opcode_).result);
  const Operation operation = operation_of(instruction_);
  if (operation == Operation::constant_cell)
    return push(heap_.content_of(data_cell<HeapSlot*>(instruction_)));
  // A mirror never moves, so the translation has its address.
  if (type == Type::reference)
    return push(heap_.mirror_of(class_of_mirror(data_cell<Object*>(instruction_))));
  const bool has_data = operation == Operation::constant_wide || operation == Operation::constant_long_form;
  push(graph_.constant(kind_of(type), has_data ? data_cell<int64_t>(instruction_) : instruction_->operand));
}

void Parser::parse_arithmetic() {
  const OpcodeTraits& traits = traits_of(opcode_);
  const Kind kind = kind_of(static_cast<Type>(traits.result));
  Node* right = pop(traits.operands.back());
  if (is_between(opcode_, Opcode::i2b, Opcode::i2s))
    return push(narrowed(right, static_cast<Type>("BCS"[distance(Opcode::i2b, opcode_)])));
  if (traits.operands.size() == 1)
    return push(add(opcode_ >= Opcode::i2l ? Op::convert : Op::negate, kind, {right}));

  Node* left = pop(traits.operands[0]);
  if (opcode_ >= Opcode::lcmp) {
    Node* comparison = graph_.new_node(Op::compare, Kind::i32, {left, right});
    comparison->value = opcode_ == Opcode::fcmpg || opcode_ == Opcode::dcmpg ? 1 : -1;
    return push(add(comparison));
  }
  // From iadd on, each operation has an opcode for int, long, float and double. From ishl on, it has only the
  // first two.
  constexpr Op by_four[] = {Op::add, Op::subtract, Op::multiply, Op::divide, Op::remainder};
  constexpr Op by_two[] = {Op::shift_left, Op::shift_right, Op::shift_unsigned,
                           Op::bit_and,    Op::bit_or,      Op::bit_xor};
  const Op op = opcode_ < Opcode::ishl ? by_four[distance(Opcode::iadd, opcode_) / 4]
                                       : by_two[distance(Opcode::ishl, opcode_) / 2];
  if (op == Op::remainder && is_float(kind)) {
    return push(
        runtime_call(kind, kind == Kind::f32 ? float_remainder : double_remainder, std::array{left, right}));
  }
  if ((op == Op::divide || op == Op::remainder) && !is_float(kind)) right = check_divisor(right);
  push(compute(op, left, right));
}

}  // namespace fermata::vm::jit
