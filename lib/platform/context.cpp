// Saves callee-saved registers, which C++ cannot name.
//
// A thread stays safe after fermata_enter_blocked has returned, so a register that compiled code had
// spilled into that function's frame would be lost. Such entry points therefore begin here, before any
// prologue, and pass the registers to their C++ halves in api/thread.cpp.
#include "platform/context.hpp"

__asm__(R"(
  .pushsection .text
  .macro fermata_begin name
    .globl \name
    .type \name, %function
    .p2align 4
  \name:
    .cfi_startproc
  .endm
  .macro fermata_end name
    .cfi_endproc
    .size \name, . - \name
  .endm
)"
#if defined(__x86_64__)
        R"(
  .macro fermata_save to, frame_size
    lea \frame_size+8(%rsp), %rax
    mov %rax, 0(\to)
    mov %rbx, 8(\to)
    mov %rbp, 16(\to)
    mov %r12, 24(\to)
    mov %r13, 32(\to)
    mov %r14, 40(\to)
    mov %r15, 48(\to)
  .endm
  .macro fermata_capturing name, target
    fermata_begin \name
    endbr64
    sub $56, %rsp
    .cfi_adjust_cfa_offset 56
    fermata_save %rsp, 56
    mov %rsp, %rsi
    call \target
    add $56, %rsp
    .cfi_adjust_cfa_offset -56
    ret
    fermata_end \name
  .endm
  fermata_begin fermata_internal_capture
    fermata_save %rdi, 0
    ret
)"
#else
        R"(
  .macro fermata_save to, frame_size
    add x9, sp, \frame_size
    stp x9, x19, [\to, 0]
    stp x20, x21, [\to, 16]
    stp x22, x23, [\to, 32]
    stp x24, x25, [\to, 48]
    stp x26, x27, [\to, 64]
    stp x28, x29, [\to, 80]
    stp d8, d9, [\to, 96]
    stp d10, d11, [\to, 112]
    stp d12, d13, [\to, 128]
    stp d14, d15, [\to, 144]
  .endm
  .macro fermata_capturing name, target
    fermata_begin \name
    hint 34  // bti c
    str x30, [sp, -176]!
    .cfi_adjust_cfa_offset 176
    .cfi_rel_offset x30, 0
    add x1, sp, 16
    fermata_save x1, 176
    bl \target
    ldr x30, [sp], 176
    .cfi_adjust_cfa_offset -176
    .cfi_restore x30
    ret
    fermata_end \name
  .endm
  fermata_begin fermata_internal_capture
    fermata_save x0, 0
    ret
)"
#endif
        R"(
  fermata_end fermata_internal_capture
  .hidden fermata_internal_capture
  fermata_capturing fermata_enter_blocked, fermata_internal_enter_blocked
  fermata_capturing fermata_enter_native_slow, fermata_internal_enter_native
  .popsection
)");
