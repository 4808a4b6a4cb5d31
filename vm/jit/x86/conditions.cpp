// Comparisons and type tests.
#include "jit/x86/emitter.hpp"

namespace fermata::vm::jit {

void Emitter::jump_if(Flags flags, const Label& target) {
  switch (flags) {
    case Flags::below: return jb(target);
    case Flags::not_below: return jae(target);
    case Flags::equal: return je(target);
    case Flags::not_equal: return jne(target);
    case Flags::not_above: return jbe(target);
    case Flags::above: return ja(target);
    case Flags::less: return jl(target);
    case Flags::at_least: return jge(target);
    case Flags::at_most: return jle(target);
    case Flags::greater: return jg(target);
  }
}

void Emitter::jump_if(const Step& question, bool holds, const Label& target) {
  if (question.node->condition >= Condition::instance) return jump_on_type(question, holds, target);
  if (is_real(question.inputs[0].value->kind)) return jump_on_reals(question, holds, target);
  jump_if(static_cast<Flags>(static_cast<int>(compare_integers(question)) ^ (holds ? 0 : 1)), target);
}

Emitter::Flags Emitter::compare_integers(const Step& question) {
  const Place left = question.inputs[0], right = question.inputs[1];
  if (left.is_register() && right.value->is_constant(0)) {
    test(sized(left.reg, left.value->kind), sized(left.reg, left.value->kind));
  } else if (is_immediate(right.value)) {
    cmp(source(left), static_cast<uint32_t>(right.value->value));
  } else if (right.is_register()) {
    cmp(source(left), source(right));
  } else {
    cmp(in_general(left, first_scratch), source(right));
  }
  using enum Flags;
  constexpr Flags by_condition[] = {equal, not_equal, less, at_least, greater, at_most, below, not_below};
  return by_condition[static_cast<int>(question.node->condition)];
}

// Unordered operands read as both below and equal.
void Emitter::compare_reals(Place left, Place right) {
  left.value->kind == Kind::f32 ? vucomiss(in_real(left), source(right))
                                : vucomisd(in_real(left), source(right));
}

void Emitter::jump_on_reals(const Step& question, bool holds, const Label& target) {
  const Condition condition = holds ? question.node->condition : opposite(question.node->condition);
  const bool if_unordered = (question.node->value != 0) == holds;
  const bool is_downward = condition == Condition::less || condition == Condition::at_most;
  const bool is_strict = condition == Condition::less || condition == Condition::greater;
  const bool swaps = condition >= Condition::less && is_downward != if_unordered;
  compare_reals(question.inputs[swaps ? 1 : 0], question.inputs[swaps ? 0 : 1]);
  if (condition >= Condition::less) {
    return jump_if(if_unordered ? (is_strict ? Flags::below : Flags::not_above)
                                : (is_strict ? Flags::above : Flags::not_below),
                   target);
  }
  Label unordered;
  jp(if_unordered ? target : unordered);
  jump_if(condition == Condition::equal ? Flags::equal : Flags::not_equal, target);
  L(unordered);
}

void Emitter::load_class(const Reg64& to, const Reg64& object) {
  mov(to.cvt32(), dword[object + offsetof(Object, class_id)]);
  add(to, qword[literal(reinterpret_cast<uintptr_t>(class_space_base))]);
}

void Emitter::jump_on_type(const Step& question, bool holds, const Label& target) {
  const Node& node = *question.node;
  const bool is_negative = (static_cast<int>(node.condition) & 1) != 0;
  const Condition condition = is_negative ? opposite(node.condition) : node.condition;
  const bool jumps_if_fits = holds != is_negative;
  const Reg64 object = general(question.inputs[0].reg);
  Label done;
  const Label &fits = jumps_if_fits ? target : done, &differs = jumps_if_fits ? done : target;
  if (node.needs_null_test && condition != Condition::exactly) {
    test(object, object);
    jz(condition == Condition::instance ? differs : fits);
  }
  if (condition == Condition::storable) {
    load_class(r11, general(question.inputs[1].reg));
    mov(r11, qword[r11 + offsetof(Class, component)]);
    load_class(rax, object);
    cmp(rax, r11);
    je(fits);
    cmp(r11, qword[rax + offsetof(Class, display)]);  // Object.
    je(fits);
    call_stub(stubs_.subtype_test);
  } else if (condition == Condition::exactly || node.klass->element()->is_final()) {
    cmp(dword[object + offsetof(Object, class_id)], node.klass->id);
  } else {
    load_class(rax, object);
    load_address(r11, node.klass);
    const size_t depth = node.klass->display_index;
    depth < Class::display_size ? cmp(r11, qword[rax + offsetof(Class, display) + depth * sizeof(void*)])
                                : call_stub(stubs_.subtype_test);
  }
  jump_if(jumps_if_fits ? Flags::equal : Flags::not_equal, target);
  L(done);
}

void Emitter::emit_test(const Step& step) {
  const Xbyak::Reg32 result(step.result);
  if (step.node->condition < Condition::instance && !is_real(step.inputs[0].value->kind)) {
    constexpr uint8_t escape = 0x0f, set_if = 0x90, into_al = 0xc0;
    const Flags flags = compare_integers(step);
    db(escape);
    db(set_if + static_cast<uint8_t>(flags));
    db(into_al);
    return movzx(result, al);
  }
  jump_if(step, false, aside([this, result] { xor_(result, result); }));
  mov(result, 1);
}

void Emitter::emit_compare(const Step& step) {
  const Place left = step.inputs[0], right = step.inputs[1];
  const bool swaps = is_real(left.value->kind) && step.node->value > 0;
  if (is_real(left.value->kind)) {
    compare_reals(swaps ? right : left, swaps ? left : right);
    seta(swaps ? r11b : al);
    setb(swaps ? al : r11b);
  } else {
    cmp(in_general(left, first_scratch), source(right));
    setg(al);
    setl(r11b);
  }
  sub(al, r11b);
  movsx(Xbyak::Reg32(step.result), al);
}

}  // namespace fermata::vm::jit
