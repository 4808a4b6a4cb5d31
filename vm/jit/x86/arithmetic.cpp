// Arithmetic and conversions. A result may share its register with any input.
#include <bit>

#include "jit/x86/emitter.hpp"

namespace fermata::vm::jit {

void Emitter::emit_arithmetic(const Step& step) {
  const Op op = step.node->op;
  if (op == Op::convert || op == Op::reinterpret) return emit_conversion(step);
  if (op == Op::multiply_add) return emit_multiply_add(step);
  if (is_float(step.node->kind))
    return op == Op::minimum || op == Op::maximum ? emit_float_extreme(step) : emit_float(step);
  if (step.inputs.size() == 1) return emit_unary(step);
  if (op >= Op::shift_left && op <= Op::rotate_left) return emit_shift(step);
  op == Op::divide || op == Op::remainder || op == Op::multiply_high ? emit_division(step)
                                                                     : emit_binary(step);
}

void Emitter::emit_binary(const Step& step) {
  const Node& node = *step.node;
  Place left = step.inputs[0], right = step.inputs[1];
  if (node.is(trait::commutative) && right.reg == step.result) std::swap(left, right);
  const bool is_small = is_immediate(right.value);
  const auto number = static_cast<int32_t>(right.value->value);
  // lea adds into a third register, which saves a move.
  if (node.op == Op::add && left.is_register() && left.reg != step.result &&
      (is_small || right.is_register())) {
    return lea(sized(step.result, node.kind),
               is_small ? ptr[general(left.reg) + number] : ptr[general(left.reg) + general(right.reg)]);
  }
  if (node.op == Op::multiply && is_small) return emit_multiplication(step, left, number);
  // The other instructions overwrite their left operand, which must not destroy the right one first.
  const Register work = right.reg == step.result && left.reg != step.result ? first_scratch : step.result;
  const Reg32e to = sized(work, node.kind);
  move(work, left);
  const auto immediate = static_cast<uint32_t>(number);
  switch (node.op) {
    case Op::add: is_small ? add(to, immediate) : add(to, source(right)); break;
    case Op::subtract: sub(to, source(right)); break;
    case Op::multiply: imul(to, source(right)); break;
    case Op::bit_and: is_small ? and_(to, immediate) : and_(to, source(right)); break;
    case Op::bit_or: is_small ? or_(to, immediate) : or_(to, source(right)); break;
    case Op::bit_xor: is_small ? xor_(to, immediate) : xor_(to, source(right)); break;
    default:  // minimum or maximum
      cmp(to, source(right));
      node.op == Op::minimum ? cmovg(to, source(right)) : cmovl(to, source(right));
  }
  move(step.result, {&node, work});
}

// imul takes three cycles, for which each step of a hash such as 31 * h + c would wait.
void Emitter::emit_multiplication(const Step& step, Place value, int32_t factor) {
  const Reg32e to = sized(step.result, step.node->kind), shifted = sized(first_scratch, step.node->kind);
  const auto unsigned_factor = static_cast<uint32_t>(factor);
  const bool is_above_power = std::has_single_bit(unsigned_factor - 1);
  if (!value.is_register() || factor < 3 || !(is_above_power || std::has_single_bit(unsigned_factor + 1)))
    return imul(to, source(value), factor);
  const Reg64 from = general(value.reg);
  if (is_above_power && factor <= 9) return lea(to, ptr[from + from * (factor - 1)]);
  move(first_scratch, value);
  shl(shifted, std::countr_zero(is_above_power ? unsigned_factor - 1 : unsigned_factor + 1));
  is_above_power ? add(shifted, source(value)) : sub(shifted, source(value));
  mov(to, shifted);
}

void Emitter::emit_shift(const Step& step) {
  const Node& node = *step.node;
  const Place value = step.inputs[0], distance = step.inputs[1];
  const Reg32e to = sized(step.result, node.kind);
  if (distance.value->is_constant()) {
    const int mask = static_cast<int>(to.getBit()) - 1, bits = static_cast<int>(distance.value->value) & mask;
    // BMI2 rotates only to the right.
    if (node.op == Op::rotate_left) return rorx(to, source(value), -bits & mask);
    move(step.result, value);
    return node.op == Op::shift_left    ? shl(to, bits)
           : node.op == Op::shift_right ? sar(to, bits)
                                        : shr(to, bits);
  }
  const Reg32e count = sized(in_general(distance, second_scratch).getIdx(), node.kind);
  if (node.op == Op::shift_left) return shlx(to, source(value), count);
  if (node.op == Op::shift_right) return sarx(to, source(value), count);
  if (node.op == Op::shift_unsigned) return shrx(to, source(value), count);
  // rol would need its count in cl. This is (value << count) | (value >>> -count).
  const Reg32e high = sized(first_scratch, node.kind), back = sized(second_scratch, node.kind);
  shlx(high, source(value), count);
  mov(back, count);
  neg(back);
  shrx(to, source(value), back);
  or_(to, high);
}

// These instructions take rax, and give the quotient there and the remainder or upper half in rdx. That is an
// ordinary register to the allocator, so its value waits in r11 meanwhile.
void Emitter::emit_division(const Step& step) {
  const Node& node = *step.node;
  Place right = step.inputs[1];
  if (right.reg == Operand::RDX) right.reg = second_scratch;
  move(first_scratch, step.inputs[0]);
  mov(r11, rdx);
  if (node.op == Op::multiply_high) {
    imul(source(right));
  } else {
    // The processor would trap on the least value divided by -1.
    cmp(source(right), static_cast<uint32_t>(-1));
    je(slow_path([this, kind = node.kind] {
      neg(sized(first_scratch, kind));
      xor_(edx, edx);
    }));
    node.kind == Kind::i32 ? cdq() : cqo();
    idiv(source(right));
    rejoin();
  }
  move(step.result, {&node, node.op == Op::divide ? first_scratch : Register{Operand::RDX}});
  if (step.result != Operand::RDX) mov(rdx, r11);
}

void Emitter::emit_unary(const Step& step) {
  const Node& node = *step.node;
  const Place value = step.inputs[0];
  // Counting the bits of a long gives an int, whose upper half is then zero too.
  const Reg32e to = sized(step.result, value.value->kind);
  switch (node.op) {
    case Op::leading_zeros: return lzcnt(to, source(value));
    case Op::trailing_zeros: return tzcnt(to, source(value));
    case Op::count_bits: return popcnt(to, source(value));
    case Op::narrow: {
      const Reg32e from = in_general(value, first_scratch);
      return node.type == Type::byte        ? movsx(to, from.cvt8())
             : node.type == Type::character ? movzx(to, from.cvt16())
                                            : movsx(to, from.cvt16());
    }
    case Op::absolute:
      move(first_scratch, value);
      move(step.result, value);
      neg(to);
      // If the negation is negative, the original was the right one.
      return cmovl(to, sized(first_scratch, node.kind));
    default:  // negate or reverse_bytes
      move(step.result, value);
      return node.op == Op::negate ? neg(to) : bswap(to);
  }
}

void Emitter::emit_float(const Step& step) {
  const Node& node = *step.node;
  const bool is_single = node.kind == Kind::f32;
  const Xmm to = floating(step.result);
  if (node.op == Op::negate || node.op == Op::absolute) {
    // Flips or clears the sign bit. Subtracting from zero would get the zeros and NaN wrong.
    const uint64_t sign = uint64_t{1} << (is_single ? 31 : 63);
    if (!step.inputs[0].is_register()) move(step.result, step.inputs[0]);
    const Xmm from = step.inputs[0].is_register() ? floating(step.inputs[0].reg) : to;
    vmovsd(xmm15, qword[literal(sign)]);
    return node.op == Op::negate ? vxorps(to, xmm15, from) : vandnps(to, xmm15, from);
  }
  const Xmm left = in_float(step.inputs[0]);
  const RegisterOrMemory right = source(step.inputs.back());
  switch (node.op) {
    case Op::add: return is_single ? vaddss(to, left, right) : vaddsd(to, left, right);
    case Op::subtract: return is_single ? vsubss(to, left, right) : vsubsd(to, left, right);
    case Op::multiply: return is_single ? vmulss(to, left, right) : vmulsd(to, left, right);
    case Op::divide: return is_single ? vdivss(to, left, right) : vdivsd(to, left, right);
    case Op::round: return vroundsd(to, left, left, node.value);  // A Rounding has the number that x86 uses.
    default: return vsqrtsd(to, left, left);
  }
}

// Of two zeros the instructions give the second, whatever their signs. Asking both ways round and combining
// the bits puts -0.0 below 0.0. If either input is NaN, it is the result.
void Emitter::emit_float_extreme(const Step& step) {
  const bool is_single = step.node->kind == Kind::f32;
  const Xmm to = floating(step.result), left = floating(step.inputs[0].reg),
            right = floating(step.inputs[1].reg);
  compare_floats(step.inputs[0], step.inputs[1]);
  jp(slow_path([this, &step, to, left, right] {
    Label chosen;
    compare_floats(step.inputs[0], step.inputs[0]);
    vmovaps(xmm15, left);
    jp(chosen, T_SHORT);
    vmovaps(xmm15, right);
    L(chosen);
    vmovaps(to, xmm15);
  }));
  if (step.node->op == Op::minimum) {
    is_single ? vminss(xmm15, left, right) : vminsd(xmm15, left, right);
    is_single ? vminss(to, right, left) : vminsd(to, right, left);
    vorps(to, to, xmm15);
  } else {
    is_single ? vmaxss(xmm15, left, right) : vmaxsd(xmm15, left, right);
    is_single ? vmaxss(to, right, left) : vmaxsd(to, right, left);
    vandps(to, to, xmm15);
  }
}

// The instruction overwrites either the addend or a factor.
void Emitter::emit_multiply_add(const Step& step) {
  const bool is_single = step.node->kind == Kind::f32;
  Place left = step.inputs[0], right = step.inputs[1];
  if (right.reg == step.result) std::swap(left, right);
  const Xmm to = floating(step.result), factor = floating(right.reg), addend = floating(step.inputs[2].reg);
  if (left.reg == step.result)
    return is_single ? vfmadd213ss(to, factor, addend) : vfmadd213sd(to, factor, addend);
  move(step.result, step.inputs[2]);
  is_single ? vfmadd231ss(to, factor, floating(left.reg)) : vfmadd231sd(to, factor, floating(left.reg));
}

// Does the arithmetic only for its flags.
void Emitter::jump_on_overflow(const Step& conditional, bool holds, const Label& target) {
  const Condition asked = conditional.node->condition;
  const Condition fits = is_negated(asked) ? opposite(asked) : asked;
  const Reg32e work = sized(first_scratch, conditional.inputs[0].value->kind);
  const RegisterOrMemory right = source(conditional.inputs[1]);
  move(first_scratch, conditional.inputs[0]);
  fits == Condition::sum_fits          ? add(work, right)
  : fits == Condition::difference_fits ? sub(work, right)
                                       : imul(work, right);
  holds == is_negated(asked) ? jo(target) : jno(target);
}

void Emitter::emit_conversion(const Step& step) {
  const Place value = step.inputs[0];
  const Kind from = value.value->kind, to = step.node->kind;
  if (step.node->op == Op::reinterpret) {
    if (is_float(to)) return vmovq(floating(step.result), in_general(value, first_scratch).cvt64());
    return move(step.result, {value.value, static_cast<Register>(first_float + in_float(value).getIdx())});
  }
  if (is_float(from) && !is_float(to)) return emit_truncation(step);
  if (to == Kind::i64) return movsxd(general(step.result), source(value));
  if (to == Kind::i32) return mov(Xbyak::Reg32(step.result), in_general(value, first_scratch).cvt32());
  // These instructions keep part of a register, and would wait for whatever wrote it last.
  const Xmm result = floating(step.result);
  vxorps(xmm15, xmm15, xmm15);
  if (is_float(from))
    return to == Kind::f64 ? vcvtss2sd(result, xmm15, source(value))
                           : vcvtsd2ss(result, xmm15, source(value));
  const Reg32e integer = in_general(value, first_scratch);
  to == Kind::f64 ? vcvtsi2sd(result, xmm15, integer) : vcvtsi2ss(result, xmm15, integer);
}

// The processor gives the least integer for NaN and for all that is out of range. Java wants 0 for NaN, and
// the greatest integer for what is too large.
void Emitter::emit_truncation(const Step& step) {
  const bool is_single = step.inputs[0].value->kind == Kind::f32;
  const Xmm from = in_float(step.inputs[0]);
  const Reg32e to = sized(step.result, step.node->kind);
  if (step.node->kind == Kind::i32) {
    is_single ? vcvttss2si(to.cvt32(), from) : vcvttsd2si(to.cvt32(), from);
  } else {
    is_single ? vcvttss2si(to.cvt64(), from) : vcvttsd2si(to.cvt64(), from);
  }
  cmp(to, 1);  // Overflows only for the least integer.
  jo(slow_path([this, is_single, from, to] {
    const Reg32e other = sized(first_scratch, to.getBit() == 32 ? Kind::i32 : Kind::i64);
    is_single ? vucomiss(from, ptr[literal(0)]) : vucomisd(from, ptr[literal(0)]);
    lea(other, ptr[to.cvt64() - 1]);  // Wraps around to the greatest.
    cmova(to, other);
    mov(eax, 0);  // xor would change the flags.
    cmovp(to, other);
  }));
}

}  // namespace fermata::vm::jit
