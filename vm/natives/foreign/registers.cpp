#include "natives/foreign/registers.hpp"

asm(R"(
  .pushsection .text
  .macro each_argument move
    .set place, 24
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
      \move \register
      .set place, place + 8
    .endr
    .irp register, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
      \move \register
      .set place, place + 16
    .endr
  .endm
  .macro each_result move
    .set place, 208
    .irp register, rax, rdx, xmm0
      \move \register
      .set place, place + 8
    .endr
    .set place, 240
    \move xmm1
  .endm
  .macro load register
    movq place(%rbx), %\register
  .endm
  .macro save register
    movq %\register, place(%rbx)
  .endm
  .macro prologue name
    .globl \name
    .hidden \name
    \name:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    push %rbx
    .cfi_offset rbx, -24
  .endm
  .macro epilogue
    mov -8(%rbp), %rbx
    leave
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
  .endm

  prologue fermata_foreign_downcall
  mov %rdi, %rbx
  mov 8(%rbx), %rcx
  sub %rcx, %rsp
  and $-16, %rsp
  mov 16(%rbx), %rsi
  mov %rsp, %rdi
  rep movsb
  each_argument load
  call *(%rbx)
  each_result save
  epilogue

  # The stub has put its own address into r10.
  prologue fermata_foreign_upcall
  sub $296, %rsp
  mov %rsp, %rbx
  each_argument save
  lea 16(%rbp), %rax
  mov %rax, 16(%rbx)
  mov %r10, %rdi
  mov %rbx, %rsi
  call *24(%r10)
  each_result load
  epilogue
  .popsection
)");
