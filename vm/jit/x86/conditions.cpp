// Comparisons and type tests.
#include "jit/x86/emitter.hpp"

namespace fermata::vm::jit {

void Emitter::jump_if(ConditionCode code, const Label& target) {
  switch (code) {
    case ConditionCode::below: return jb(target);
    case ConditionCode::not_below: return jae(target);
    case ConditionCode::equal: return je(target);
    case ConditionCode::not_equal: return jne(target);
    case ConditionCode::not_above: return jbe(target);
    case ConditionCode::above: return ja(target);
    case ConditionCode::less: return jl(target);
    case ConditionCode::at_least: return jge(target);
    case ConditionCode::at_most: return jle(target);
    case ConditionCode::greater: return jg(target);
  }
}

void Emitter::jump_if(const Step& conditional, bool holds, const Label& target) {
  if (is_type_test(conditional.node->condition)) return jump_on_type(conditional, holds, target);
  if (is_overflow_test(conditional.node->condition)) return jump_on_overflow(conditional, holds, target);
  if (is_float(conditional.inputs[0].value->kind)) return jump_on_floats(conditional, holds, target);
  // Flipping the lowest bit gives the opposite code.
  jump_if(static_cast<ConditionCode>(static_cast<int>(compare_integers(conditional)) ^ (holds ? 0 : 1)),
          target);
}

// Sets the flags, and returns the code under which the node's condition holds. References count as integers.
Emitter::ConditionCode Emitter::compare_integers(const Step& conditional) {
  const Place left = conditional.inputs[0], right = conditional.inputs[1];
  if (left.is_register() && right.value->is_constant(0)) {
    test(sized(left.reg, left.value->kind), sized(left.reg, left.value->kind));
  } else if (is_immediate(right.value)) {
    cmp(source(left), static_cast<uint32_t>(right.value->value));
  } else if (right.is_register()) {
    cmp(source(left), source(right));
  } else {
    cmp(in_general(left, first_scratch), source(right));
  }
  using enum ConditionCode;
  constexpr ConditionCode by_condition[] = {equal,   not_equal, less,  at_least,
                                            greater, at_most,   below, not_below};
  return by_condition[static_cast<int>(conditional.node->condition)];
}

// Unordered operands read as both below and equal.
void Emitter::compare_floats(Place left, Place right) {
  left.value->kind == Kind::f32 ? vucomiss(in_float(left), source(right))
                                : vucomisd(in_float(left), source(right));
}

// "Above" is false for NaN and "below" is true. So swapping the operands as needed gives any inequality with
// either outcome for NaN, in one jump. Only equality needs the parity flag, which NaN sets.
void Emitter::jump_on_floats(const Step& conditional, bool holds, const Label& target) {
  const Condition condition = holds ? conditional.node->condition : opposite(conditional.node->condition);
  const bool if_unordered = (conditional.node->value != 0) == holds;
  const bool is_downward = condition == Condition::less || condition == Condition::at_most;
  const bool is_strict = condition == Condition::less || condition == Condition::greater;
  const bool swaps = condition >= Condition::less && is_downward != if_unordered;
  compare_floats(conditional.inputs[swaps ? 1 : 0], conditional.inputs[swaps ? 0 : 1]);
  if (condition >= Condition::less) {
    return jump_if(if_unordered ? (is_strict ? ConditionCode::below : ConditionCode::not_above)
                                : (is_strict ? ConditionCode::above : ConditionCode::not_below),
                   target);
  }
  Label unordered;
  jp(if_unordered ? target : unordered);
  jump_if(condition == Condition::equal ? ConditionCode::equal : ConditionCode::not_equal, target);
  L(unordered);
}

// An object's header holds the offset of its Class in the class space.
void Emitter::load_class(const Reg64& to, const Reg64& object) {
  mov(to.cvt32(), dword[object + offsetof(Object, class_id)]);
  add(to, qword[literal(reinterpret_cast<uintptr_t>(class_space_base))]);
}

// Each way ends with the zero flag set if the object fits.
void Emitter::jump_on_type(const Step& conditional, bool holds, const Label& target) {
  const Node& node = *conditional.node;
  const bool is_negative = is_negated(node.condition);
  const Condition condition = is_negative ? opposite(node.condition) : node.condition;
  const bool jumps_if_fits = holds != is_negative;
  const Reg64 object = general(conditional.inputs[0].reg);
  Label done;
  const Label &fits = jumps_if_fits ? target : done, &differs = jumps_if_fits ? done : target;
  if (node.needs_null_test && condition != Condition::exactly && condition != Condition::subclass) {
    test(object, object);
    jz(condition == Condition::instance ? differs : fits);
  }
  if (condition == Condition::subclass) {
    const Reg64 candidate = object, wanted = general(conditional.inputs[1].reg);
    movzx(eax, byte[wanted + offsetof(Class, display_index)]);
    cmp(wanted, qword[candidate + rax * sizeof(Class*) + offsetof(Class, display)]);
    je(fits);
    cmp(eax, Class::display_size);
    jne(differs);
    mov(rax, candidate);
    mov(r11, wanted);
    call_stub(stubs_.subtype_test);
  } else if (condition == Condition::storable) {
    // Most stores are of the array's own component class, or into an Object[].
    load_class(r11, general(conditional.inputs[1].reg));
    mov(r11, qword[r11 + offsetof(Class, component)]);
    load_class(rax, object);
    cmp(rax, r11);
    je(fits);
    cmp(r11, qword[rax + offsetof(Class, display)]);  // Every display begins with Object.
    je(fits);
    call_stub(stubs_.subtype_test);
  } else if (condition == Condition::exactly || node.klass->element()->is_final()) {
    cmp(dword[object + offsetof(Object, class_id)], node.klass->id);
  } else {
    // A class lists its first few superclasses by depth in its display, which answers in one comparison.
    load_class(rax, object);
    load_address(r11, node.klass);
    const size_t depth = node.klass->display_index;
    depth < Class::display_size ? cmp(r11, qword[rax + offsetof(Class, display) + depth * sizeof(void*)])
                                : call_stub(stubs_.subtype_test);
  }
  jump_if(jumps_if_fits ? ConditionCode::equal : ConditionCode::not_equal, target);
  L(done);
}

void Emitter::emit_test(const Step& step) {
  const Xbyak::Reg32 result(step.result);
  if (step.node->condition <= Condition::not_below && !is_float(step.inputs[0].value->kind)) {
    // setcc al. Xbyak has a function for each condition, but none that takes the code.
    constexpr uint8_t escape = 0x0f, set_if = 0x90, into_al = 0xc0;
    const ConditionCode code = compare_integers(step);
    db(escape);
    db(set_if + static_cast<uint8_t>(code));
    db(into_al);
    return movzx(result, al);
  }
  // The other conditions take jumps. The result is written last, since it may share a register with
  // an input.
  jump_if(step, false, slow_path([this, result] { xor_(result, result); }));
  mov(result, 1);
}

// Moves leave the flags alone. The result is written last, since it may share a register with an input.
void Emitter::emit_select(const Step& step) {
  const ConditionCode code = compare_integers(step);
  move(first_scratch, step.inputs[3]);
  const Reg32e to = sized(first_scratch, step.node->kind);
  const RegisterOrMemory other = source(step.inputs[2]);
  switch (code) {
    case ConditionCode::below: cmovb(to, other); break;
    case ConditionCode::not_below: cmovae(to, other); break;
    case ConditionCode::equal: cmove(to, other); break;
    case ConditionCode::not_equal: cmovne(to, other); break;
    case ConditionCode::not_above: cmovbe(to, other); break;
    case ConditionCode::above: cmova(to, other); break;
    case ConditionCode::less: cmovl(to, other); break;
    case ConditionCode::at_least: cmovge(to, other); break;
    case ConditionCode::at_most: cmovle(to, other); break;
    case ConditionCode::greater: cmovg(to, other); break;
  }
  move(step.result, {step.node, first_scratch});
}

// The result is (left > right) - (left < right). NaN reads as below, so for it to give 1, the operands are
// swapped.
void Emitter::emit_compare(const Step& step) {
  const Place left = step.inputs[0], right = step.inputs[1];
  const bool swaps = is_float(left.value->kind) && step.node->value > 0;
  if (is_float(left.value->kind)) {
    compare_floats(swaps ? right : left, swaps ? left : right);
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
