// The instruction set (JVMS chapter 6), in the order of its encoding.
#pragma once

#include <cstdint>

namespace fermata::vm {

// clang-format off
enum class Opcode : uint8_t {
  nop, aconst_null, iconst_m1, iconst_0, iconst_1, iconst_2, iconst_3, iconst_4, iconst_5,
  lconst_0, lconst_1, fconst_0, fconst_1, fconst_2, dconst_0, dconst_1, bipush, sipush, ldc, ldc_w, ldc2_w,
  iload = 21, lload, fload, dload, aload,
  iload_0, iload_1, iload_2, iload_3, lload_0, lload_1, lload_2, lload_3, fload_0, fload_1, fload_2, fload_3,
  dload_0, dload_1, dload_2, dload_3, aload_0, aload_1, aload_2, aload_3,
  iaload = 46, laload, faload, daload, aaload, baload, caload, saload,
  istore = 54, lstore, fstore, dstore, astore,
  istore_0, istore_1, istore_2, istore_3, lstore_0, lstore_1, lstore_2, lstore_3,
  fstore_0, fstore_1, fstore_2, fstore_3, dstore_0, dstore_1, dstore_2, dstore_3,
  astore_0, astore_1, astore_2, astore_3,
  iastore = 79, lastore, fastore, dastore, aastore, bastore, castore, sastore,
  pop = 87, pop2, dup, dup_x1, dup_x2, dup2, dup2_x1, dup2_x2, swap,
  iadd = 96, ladd, fadd, dadd, isub, lsub, fsub, dsub, imul, lmul, fmul, dmul, idiv, ldiv, fdiv, ddiv,
  irem, lrem, frem, drem, ineg, lneg, fneg, dneg,
  ishl = 120, lshl, ishr, lshr, iushr, lushr, iand, land, ior, lor, ixor, lxor, iinc,
  i2l = 133, i2f, i2d, l2i, l2f, l2d, f2i, f2l, f2d, d2i, d2l, d2f, i2b, i2c, i2s,
  lcmp = 148, fcmpl, fcmpg, dcmpl, dcmpg, ifeq, ifne, iflt, ifge, ifgt, ifle,
  if_icmpeq, if_icmpne, if_icmplt, if_icmpge, if_icmpgt, if_icmple, if_acmpeq, if_acmpne,
  goto_ = 167, jsr, ret, tableswitch, lookupswitch, ireturn, lreturn, freturn, dreturn, areturn, return_,
  getstatic = 178, putstatic, getfield, putfield,
  invokevirtual, invokespecial, invokestatic, invokeinterface, invokedynamic,
  new_ = 187, newarray, anewarray, arraylength, athrow, checkcast, instanceof, monitorenter, monitorexit,
  wide = 196, multianewarray, ifnull, ifnonnull, goto_w, jsr_w,
};
// clang-format on

constexpr unsigned opcode_count = static_cast<unsigned>(Opcode::jsr_w) + 1;

constexpr bool is_between(Opcode opcode, Opcode first, Opcode last) {
  return first <= opcode && opcode <= last;
}

// How far `opcode` lies after the `first` of its family.
constexpr int distance(Opcode first, Opcode opcode) {
  return static_cast<int>(opcode) - static_cast<int>(first);
}

}  // namespace fermata::vm
