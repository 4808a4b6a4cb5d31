// Vector loops, in AVX2. The allocator has treated the node as a call of a C function, so all vector
// registers are free, and the general ones that such a function may change.
#include "jit/x86/emitter.hpp"

namespace fermata::vm::jit {

using Xbyak::Ymm;

void Emitter::emit_vector_loop(const Step& step) {
  const VectorProgram& program = *step.node->vector;
  const std::array<Reg64, VectorProgram::max_streams> streams{rsi, rdi, rdx, rcx, r8, r9, r10};
  // The inputs lie in the registers that are about to be filled, so all first go to the red zone below the
  // stack.
  const auto parked = [&](size_t index) { return qword[rsp - (index + 1) * sizeof(Slot)]; };
  for (size_t stream = 0; stream < program.streams.size(); ++stream) {
    const Reg64 array = in_general(step.inputs[1 + 2 * stream], first_scratch).cvt64();
    const Reg64 index = in_general(step.inputs[2 + 2 * stream], second_scratch).cvt64();
    lea(rax,
        ptr[array + index * static_cast<int>(size_of(program.streams[stream])) + Object::elements_offset]);
    mov(parked(stream), rax);
  }
  const std::span invariants = step.inputs.last(program.invariant_count);
  for (size_t index = 0; index < invariants.size(); ++index)
    store_word(parked(program.streams.size() + index), invariants[index]);
  move(second_scratch, step.inputs[0]);
  for (size_t stream = 0; stream < program.streams.size(); ++stream) mov(streams[stream], parked(stream));
  for (size_t index = 0; index < invariants.size(); ++index)
    fill_lanes(Ymm(static_cast<int>(index)), parked(program.streams.size() + index), program.lane_size);

  Label top;
  xor_(eax, eax);
  constexpr int fetch_window = 32;
  align(fetch_window);
  L(top);
  for (const VectorProgram::Step& each : program.steps) {
    if (each.op == Op::load || each.op == Op::store) {
      const Type type = program.streams[each.right];
      const Address elements = ptr[streams[each.right] + rax * static_cast<int>(size_of(type))];
      each.op == Op::load ? load_lanes(Ymm(each.result), elements, type, program.lane_size)
                          : vmovdqu(elements, Ymm(each.left));
    } else if (each.is_float && each.op != Op::bit_and && each.op != Op::bit_xor) {
      emit_float_lanes(each, program.lane_size);
    } else {
      emit_integer_lanes(each, program.lane_size);
    }
  }
  add(eax, program.lanes());
  cmp(eax, r11d);
  jb(top);
  if (program.reduction) combine_lanes(*program.reduction, program.lane_size);
  vzeroupper();  // Otherwise SSE instructions in C code would be slow.
  if (step.result != no_register) move(step.result, {step.node, first_scratch});
}

void Emitter::fill_lanes(const Ymm& to, const Address& value, size_t lane_size) {
  const Address place = ptr[value.getRegExp()];
  lane_size == 1   ? vpbroadcastb(to, place)
  : lane_size == 2 ? vpbroadcastw(to, place)
  : lane_size == 4 ? vpbroadcastd(to, place)
                   : vpbroadcastq(to, place);
}

void Emitter::load_lanes(const Ymm& to, const Address& from, Type type, size_t lane_size) {
  if (size_of(type) == lane_size) return vmovdqu(to, from);
  const bool is_long = lane_size == sizeof(int64_t);
  switch (type) {
    case Type::byte: return is_long ? vpmovsxbq(to, from) : vpmovsxbd(to, from);
    case Type::short_integer: return is_long ? vpmovsxwq(to, from) : vpmovsxwd(to, from);
    case Type::character: return is_long ? vpmovzxwq(to, from) : vpmovzxwd(to, from);
    default: return vpmovsxdq(to, from);
  }
}

void Emitter::emit_float_lanes(const VectorProgram::Step& step, size_t lane_size) {
  const Ymm to(step.result), left(step.left), right(step.right);
  const bool is_single = lane_size == sizeof(float);
  switch (step.op) {
    case Op::add: return is_single ? vaddps(to, left, right) : vaddpd(to, left, right);
    case Op::subtract: return is_single ? vsubps(to, left, right) : vsubpd(to, left, right);
    case Op::multiply: return is_single ? vmulps(to, left, right) : vmulpd(to, left, right);
    case Op::divide: return is_single ? vdivps(to, left, right) : vdivpd(to, left, right);
    default: return vsqrtpd(to, left);
  }
}

// optimize/vectorize.cpp knows which sizes each operation has.
void Emitter::emit_integer_lanes(const VectorProgram::Step& step, size_t lane_size) {
  const size_t size = lane_size;
  const Ymm to(step.result), left(step.left);
  const uint8_t distance = step.right;
  if (step.op == Op::shift_left)
    return size == 2   ? vpsllw(to, left, distance)
           : size == 4 ? vpslld(to, left, distance)
                       : vpsllq(to, left, distance);
  if (step.op == Op::shift_unsigned)
    return size == 4 ? vpsrld(to, left, distance) : vpsrlq(to, left, distance);
  if (step.op == Op::shift_right) return vpsrad(to, left, distance);
  const Ymm right(step.right);
  switch (step.op) {
    case Op::add:
      return size == 1   ? vpaddb(to, left, right)
             : size == 2 ? vpaddw(to, left, right)
             : size == 4 ? vpaddd(to, left, right)
                         : vpaddq(to, left, right);
    case Op::subtract:
      return size == 1   ? vpsubb(to, left, right)
             : size == 2 ? vpsubw(to, left, right)
             : size == 4 ? vpsubd(to, left, right)
                         : vpsubq(to, left, right);
    case Op::multiply: return size == 2 ? vpmullw(to, left, right) : vpmulld(to, left, right);
    case Op::bit_and: return vpand(to, left, right);
    case Op::bit_or: return vpor(to, left, right);
    case Op::bit_xor: return vpxor(to, left, right);
    case Op::minimum: return vpminsd(to, left, right);
    case Op::maximum: return vpmaxsd(to, left, right);
    default: return vpabsd(to, left);
  }
}

// Into rax. Each step combines the upper half of what is left with the lower.
void Emitter::combine_lanes(VectorProgram::Step reduction, size_t lane_size) {
  const Ymm lanes(reduction.result);
  reduction.right = ymm15.getIdx();
  vextracti128(xmm15, lanes, 1);
  emit_integer_lanes(reduction, lane_size);
  for (size_t half = VectorProgram::bytes / 4; half >= lane_size; half /= 2) {
    vpsrldq(ymm15, lanes, half);
    emit_integer_lanes(reduction, lane_size);
  }
  lane_size == sizeof(int32_t) ? vmovd(eax, Xmm(lanes.getIdx())) : vmovq(rax, Xmm(lanes.getIdx()));
}

}  // namespace fermata::vm::jit
