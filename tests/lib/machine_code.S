// Code for the tests that has to name registers. The prototypes are in secrets.hpp and the tests.
  .text
  .globl call_holding_secrets, call_with_registers_spilled

#if defined(__x86_64__)

call_holding_secrets:
  .irp register, rbx, rbp, r12, r13, r14, r15
    push %\register
    inc %rsi
    mov %rsi, %\register
  .endr
  push %rdi
  push %rdx
  push $0
1:
  mov 8(%rsp), %rax
  mov (%rax), %rax
  test %rax, %rax
  jz 2f
  addq $8, 8(%rsp)
  mov 16(%rsp), %rdi
  xor %esi, %esi
  call *%rax
  jmp 1b
2:
  add $24, %rsp
  .irp register, r15, r14, r13, r12, rbp, rbx
    pop %\register
  .endr
  ret

call_with_registers_spilled:
  .cfi_startproc
  .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
    xor %\register, %\register
  .endr
  mov %rsp, %rbp
  .cfi_def_cfa_register rbp
  sub %rdx, %rsp
  and $-16, %rsp
  call *%rsi
  mov %rbp, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
  .endr
  .cfi_def_cfa rsp, 8
  ret
  .cfi_endproc

// Loads a Machine (rdi) into the registers, runs `poll`, and stores them back.
.macro with_known_registers name, poll
  .globl \name
\name:
  .irp register, rbx, rbp, r12, r13, r14, r15, rdi
    push %\register
  .endr
  .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups 128 + 16 * \index(%rdi), %xmm\index
  .endr
  mov %rdi, %r15
  .set offset, 0
  .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .ifnc \register, rsp
      mov offset(%r15), %\register
    .endif
    .set offset, offset + 8
  .endr
  \poll
  .globl \name\()_resumes
\name\()_resumes:
  xchg %r15, (%rsp)
  setc 384(%r15)
  .set offset, 0
  .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14
    .ifnc \register, rsp
      mov %\register, offset(%r15)
    .endif
    .set offset, offset + 8
  .endr
  pop 120(%r15)
  .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups %xmm\index, 128 + 16 * \index(%r15)
  .endr
  .irp register, r15, r14, r13, r12, rbp, rbx
    pop %\register
  .endr
  ret
.endm

// The sequences of docs/jit-contract.md, with the thread in r15 and the stub's address in r14.
.macro word_poll
1:
  testl $0x7fffffff, 0(%r15)
  jz 1b
  stc
  push $0
  push %r15
  call *%r14
.endm

// Once armed, the page is in r13.
.macro page_poll
  stc
  test %eax, (%r13)
.endm

with_known_registers poll_through_stub, word_poll
with_known_registers poll_through_trap, page_poll

#else

call_holding_secrets:
  sub sp, sp, 112
  stp x0, x2, [sp]
  stp x29, x30, [sp, 16]
  .set offset, 32
  .irp register, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28
    str \register, [sp, offset]
    add x1, x1, 1
    mov \register, x1
    .set offset, offset + 8
  .endr
1:
  ldp x0, x2, [sp]
  ldr x3, [x2], 8
  cbz x3, 2f
  str x2, [sp, 8]
  mov x1, 0
  blr x3
  b 1b
2:
  .set offset, 32
  .irp register, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28
    ldr \register, [sp, offset]
    .set offset, offset + 8
  .endr
  ldp x29, x30, [sp, 16]
  add sp, sp, 112
  ret

call_with_registers_spilled:
  .irp register, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28
    stp \register, xzr, [sp, -16]!
    mov \register, 0
  .endr
  stp x29, x30, [sp, -16]!
  mov x29, sp
  sub sp, sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  .irp register, x28, x27, x26, x25, x24, x23, x22, x21, x20, x19
    ldr \register, [sp], 16
  .endr
  ret

#endif

  .section .note.GNU-stack, "", %progbits
