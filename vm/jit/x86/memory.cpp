// Loads, stores with their barriers, atomic operations, allocation and locks.
#include "heap/barrier.hpp"
#include "heap/heap.hpp"
#include "jit/x86/emitter.hpp"
#include "objects/lock_word.hpp"
#include "options/options.hpp"
#include "runtime/monitors/monitors.hpp"

namespace fermata::vm::jit {

Xbyak::RegExp Emitter::address_of(const Step& access) {
  const Node& node = *access.node;
  const Place index = access.inputs[1];
  const Xbyak::RegExp base = general(access.inputs[0].reg) + node.value;
  return index.is_register() ? base + general(index.reg) * (1 << node.scale)
                             : base + index.value->value * (1 << node.scale);
}

// For the next instruction.
void Emitter::allow_fault(const Step& access) {
  if (access.node->state != nullptr) faults_.emplace_back(getSize(), &trap_for(access));
}

void Emitter::emit_load(const Step& step) {
  const Xbyak::RegExp address = address_of(step);
  const Type type = step.node->type;
  allow_fault(step);
  if (is_real(step.node->kind))
    return type == Type::single_float ? vmovss(real(step.result), dword[address])
                                      : vmovsd(real(step.result), qword[address]);
  const Reg32e to = sized(step.result, step.node->kind);
  switch (type) {
    case Type::boolean: return movzx(to, byte[address]);
    case Type::byte: return movsx(to, byte[address]);
    case Type::character: return movzx(to, word[address]);
    case Type::short_integer: return movsx(to, word[address]);
    default: return mov(to, ptr[address]);
  }
}

void Emitter::remember(const Source& object) {
  cmp(byte[r15 + offsetof(JavaThread, carrier.is_marking)], 0);
  jne(aside([this, object] {
    Label done;
    mov(r11, object);
    test(r11, r11);
    jz(done);
    call_leaf(remember_for_marking);
    L(done);
  }));
  rejoin();
}

void Emitter::mark_card(const Xbyak::RegExp& address) {
  lea(rax, ptr[address]);
  shr(rax, cards::shift);
  add(rax, qword[literal(cards::biased_table)]);
  mov(byte[rax], cards::dirty);
}

void Emitter::emit_store(const Step& step) {
  const Node& node = *step.node;
  const Xbyak::RegExp address = address_of(step);
  const Place value = step.inputs[2];
  const bool has_barriers = node.type == Type::reference && node.needs_barrier;
  if (has_barriers) remember(qword[address]);
  const uint32_t size = size_of(node.type);
  const Address place = (size == 1 ? byte : size == 2 ? word : size == 4 ? dword : qword)[address];
  allow_fault(step);
  if (!value.is_register()) {
    const int64_t bits = value.value->value;
    mov(place, size == 1 ? static_cast<uint8_t>(bits) : size == 2 ? static_cast<uint16_t>(bits) : bits);
  } else if (value.reg >= first_real) {
    size == 4 ? vmovss(place, real(value.reg)) : vmovsd(place, real(value.reg));
  } else {
    mov(place, general(value.reg).changeBit(static_cast<int>(8 * size)));
  }
  if (has_barriers && !value.value->is_constant(0)) mark_card(address);
}

// The old reference is remembered afterwards, which does no harm if it has stayed in place.
void Emitter::emit_atomic(const Step& step) {
  const Node& node = *step.node;
  const Xbyak::RegExp address = address_of(step);
  const bool compares = node.op == Op::compare_exchange;
  move(second_scratch, step.inputs[2]);
  if (compares) move(first_scratch, step.inputs[3]);
  const Reg32e value = sized(second_scratch, node.kind);
  allow_fault(step);
  if (node.op != Op::exchange) lock();
  compares                  ? cmpxchg(ptr[address], value)
  : node.op == Op::exchange ? xchg(ptr[address], value)
                            : xadd(ptr[address], value);
  move(step.result, {&node, compares ? first_scratch : second_scratch});
  if (node.type != Type::reference) return;
  mark_card(address);
  remember(general(step.result));
}

// The buffer has been zeroed.
void Emitter::emit_allocation(const Step& step) {
  const Class* klass = step.node->klass;
  const bool is_array = step.node->op == Op::new_array;
  const Label& slow = aside([this, &step, klass, is_array] {
    load_top_frame();
    load_address(rax, klass);
    mov(argument_slot(0), rax);
    if (is_array) store_word(argument_slot(1), step.inputs[0]);
    call_runtime(step, is_array ? allocate_array : allocate_object);
  });
  const Reg64 object = general(step.result);
  const Address top = thread_field(offsetof(JavaThread, carrier.allocation_buffer.top));
  const size_t longest = (large_object_threshold - Object::elements_offset) >> klass->element_shift;
  const Node* length = is_array ? step.inputs[0].value : nullptr;
  if (is_array ? length->is_constant() && static_cast<size_t>(length->value) > longest
               : klass->instance_size > large_object_threshold)
    return jmp(slow);
  mov(object, top);
  if (!is_array || length->is_constant()) {
    lea(rax, ptr[object + (is_array ? klass->array_size(length->value) : klass->instance_size)]);
  } else {
    const Reg64 count = general(step.inputs[0].reg);
    cmp(count, longest);
    ja(slow);
    lea(rax, ptr[object + count * (1 << klass->element_shift) + Object::elements_offset + 7]);
    and_(rax, static_cast<uint32_t>(-8));
  }
  cmp(rax, thread_field(offsetof(JavaThread, carrier.allocation_buffer.end)));
  ja(slow);
  mov(top, rax);
  mov(dword[object + offsetof(Object, class_id)], klass->id);
  if (is_array) mov(dword[object + offsetof(Object, length)], Xbyak::Reg32(step.inputs[0].reg));
}

// Inline only where the lock word changes between unlocked and held once by this thread.
void Emitter::emit_lock(const Step& step) {
  const bool enters = step.node->op == Op::lock;
  const Reg64 object = general(step.inputs[0].reg);
  const Address word = dword[object + offsetof(Object, lock_word)];
  const Label& slow = aside([this, &step, enters, object, word] {
    Label by_runtime, done;
    if (!options.use_biased_locking) {
      // eax is the word as it was found. Within its first few recursions, this thread only has to count.
      mov(r11d, dword[r15 + offsetof(JavaThread, stack.lock_id)]);
      shl(r11d, lock_owner_shift);
      xor_(r11d, eax);
      test(r11d, ~(recursion_mask >> 1 & recursion_mask));
      jne(by_runtime);
      lea(r11d, ptr[enters ? rax + one_recursion : rax - one_recursion]);
      lock();
      cmpxchg(word, r11d);
      je(done);
    }
    L(by_runtime);
    if (enters) {
      store_arguments(step.inputs, 0);
      call_runtime(step, lock_object);
    } else {
      mov(r11, object);
      call_leaf(release_monitor);
    }
    L(done);
  });
  if (options.use_biased_locking) return jmp(slow);
  const Xbyak::Reg32 &held = enters ? r11d : eax, &unlocked = enters ? eax : r11d;
  mov(held, dword[r15 + offsetof(JavaThread, stack.lock_id)]);
  shl(held, lock_owner_shift);
  xor_(unlocked, unlocked);
  lock();
  cmpxchg(word, r11d);
  jne(slow);
}

}  // namespace fermata::vm::jit
