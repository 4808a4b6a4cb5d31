// Loads, stores, atomic operations and fences. By now a reference is a plain address.
#include "jit/x86/emitter.hpp"
#include "options/options.hpp"

namespace fermata::vm::jit {
namespace {

// Whether the step's first instruction faults if its first input is null.
bool begins_by_dereferencing(const Step& step) {
  const Node& node = *step.node;
  if (node.op == Op::load || node.op == Op::store)
    return node.state == nullptr && step.inputs[1].value->is_constant(0) && !step.inputs[1].is_register() &&
           static_cast<uint64_t>(node.value) < null_page_size;
  if (node.op != Op::guard && node.op != Op::branch) return node.op == Op::class_of;
  return is_type_test(node.condition) && node.condition < Condition::storable && !node.needs_null_test;
}

}  // namespace

// The allocator has put the index in a register unless it is a small constant.
Xbyak::RegExp Emitter::address_of(const Step& access) {
  const Node& node = *access.node;
  const Place index = access.inputs[1];
  const Xbyak::RegExp base = general(access.inputs[0].reg) + node.value;
  return index.is_register() ? base + general(index.reg) * (1 << node.scale)
                             : base + index.value->value * (1 << node.scale);
}

// If the next instruction faults, the signal handler sends the thread to the trap. See execute/faults.cpp.
void Emitter::allow_fault(const Step& access) {
  if (access.node->state != nullptr) faults_.emplace_back(getSize(), &trap_for(access));
}

// True if the guard needs no instruction, because the next one faults on null, with all registers as they are
// here. A signal takes microseconds, so this is not for a check that is expected to go on failing.
bool Emitter::leave_null_check_to(const Step& next, const Step& guard) {
  const Node& check = *guard.node;
  const bool tests_for_null = check.op == Op::guard && check.condition == Condition::not_equal &&
                              check.inputs[0]->kind == Kind::reference && check.inputs[1]->is_constant(0);
  if (!tests_for_null || !omits_null_checks_ || check.site_kind == SiteKind::exception ||
      !next.moves.empty() || !begins_by_dereferencing(next) || next.inputs[0].value != check.inputs[0])
    return false;
  allow_fault(guard);
  return true;
}

// No order needs more than a plain load, because a sequential store is followed by the fence.
void Emitter::emit_load(const Step& step) {
  const Xbyak::RegExp address = address_of(step);
  const Type type = step.node->type;
  allow_fault(step);
  if (is_float(step.node->kind))
    return type == Type::single_float ? vmovss(floating(step.result), dword[address])
                                      : vmovsd(floating(step.result), qword[address]);
  const Reg32e to = sized(step.result, step.node->kind);
  switch (type) {
    case Type::boolean: return movzx(to, byte[address]);
    case Type::byte: return movsx(to, byte[address]);
    case Type::character: return movzx(to, word[address]);
    case Type::short_integer: return movsx(to, word[address]);
    default: return mov(to, ptr[address]);
  }
}

void Emitter::emit_match_bytes(const Step& step) {
  const bool is_wide = 1U << step.node->scale == ymm15.getBit() / 8;
  const Xmm& lanes = is_wide ? ymm15 : xmm15;
  vmovd(xmm15, general(step.inputs[2].reg).cvt32());
  vpbroadcastb(lanes, xmm15);
  vpcmpeqb(lanes, lanes, ptr[general(step.inputs[0].reg) + general(step.inputs[1].reg) + step.node->value]);
  vpmovmskb(general(step.result).cvt32(), lanes);
  if (is_wide) vzeroupper();  // C++ may use the older encoding, which is slow while an upper half is in use.
}

void Emitter::emit_store(const Step& step) {
  const Node& node = *step.node;
  const Xbyak::RegExp address = address_of(step);
  const Place value = step.inputs[2];
  const uint32_t size = node.type == Type::reference ? sizeof(Object*) : size_of(node.type);
  const Address place = (size == 1 ? byte : size == 2 ? word : size == 4 ? dword : qword)[address];
  allow_fault(step);
  if (!value.is_register()) {
    const int64_t bits = value.value->value;
    mov(place, size == 1 ? static_cast<uint8_t>(bits) : size == 2 ? static_cast<uint16_t>(bits) : bits);
  } else if (value.reg >= first_float) {
    size == 4 ? vmovss(place, floating(value.reg)) : vmovsd(place, floating(value.reg));
  } else {
    mov(place, general(value.reg).changeBit(static_cast<int>(8 * size)));
  }
  emit_ordering(node.order);
}

// A locked instruction is a full fence, which serves every order. xchg is locked without the prefix, and
// cmpxchg takes the expected value in rax and leaves the one that it found there.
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
}

// For a fence, or after a store.
void Emitter::emit_ordering(MemoryOrder order) {
  if (!needs_instruction(order) || !options.emits_fences) return;
  // Cheaper than mfence. The place is in the red zone below the stack pointer, so no load waits for it.
  constexpr size_t into_red_zone = 64;
  lock();
  add(dword[rsp - into_red_zone], 0);
}

}  // namespace fermata::vm::jit
