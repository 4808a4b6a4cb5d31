// The register-preserving stub, and what signal handlers do to a thread's registers.
#include "platform/machine.hpp"

#include <cstring>

#if defined(__x86_64__)

// Both entries find the return address, the thread and the frame on the stack. They save the flags, the
// general registers and, with xsave, the x87, SSE, AVX and AVX-512 state, which ends before byte 2752.
__asm__(R"(
  .pushsection .text
  .macro fermata_each_register move
    .set .Lfermata_offset, 0
    .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
      .ifnc \register, rsp
        \move \register, .Lfermata_offset
      .endif
      .set .Lfermata_offset, .Lfermata_offset + 8
    .endr
  .endm
  .macro fermata_store register, offset
    mov %\register, \offset(%rsp)
    .cfi_rel_offset \register, \offset
  .endm
  .macro fermata_reload register, offset
    mov \offset(%rsp), %\register
    .cfi_restore \register
  .endm

  .macro fermata_stub_body popped
    .cfi_startproc
    .cfi_def_cfa_offset 8 + \popped
    .cfi_offset rip, -8 - \popped
    pushfq
    .cfi_adjust_cfa_offset 8
    sub $128, %rsp
    .cfi_adjust_cfa_offset 128
    fermata_each_register fermata_store
    lea 144 + \popped(%rsp), %rax
    mov %rax, 32(%rsp)
    mov %rsp, %rbx
    .cfi_def_cfa_register rbx
    sub $2752, %rsp
    and $-64, %rsp
    xor %edx, %edx
    .irp header, 512, 520, 528, 536, 544, 552, 560, 568
      mov %rdx, \header(%rsp)
    .endr
    mov $0xe7, %eax
    xsave64 (%rsp)
    cld
    mov 144(%rbx), %rdi
    mov 152(%rbx), %rsi
    mov %rbx, %rdx
    mov 136(%rbx), %rcx
    call fermata_internal_poll_from_stub
    xor %edx, %edx
    mov $0xe7, %eax
    xrstor64 (%rsp)
    mov %rbx, %rsp
    .cfi_def_cfa_register rsp
    fermata_each_register fermata_reload
    add $128, %rsp
    .cfi_adjust_cfa_offset -128
    popfq
    .cfi_adjust_cfa_offset -8
    ret $\popped
    .cfi_endproc
  .endm

  .irp name, fermata_internal_poll_stub, fermata_internal_trap_stub
    .globl \name
    .hidden \name
    .type \name, @function
  .endr
  .p2align 4
fermata_internal_poll_stub:
  endbr64
  fermata_stub_body 16
  .size fermata_internal_poll_stub, . - fermata_internal_poll_stub

  # The signal's own frame lay below the red zone, so the handler left the pushing to this code.
  # rax points to a Trap.
fermata_internal_trap_stub:
  lea -128(%rsp), %rsp
  push $0
  push 0(%rax)
  push 8(%rax)
  mov 16(%rax), %rax
  fermata_stub_body 144
  .size fermata_internal_trap_stub, . - fermata_internal_trap_stub
  .popsection
)");

extern "C" [[gnu::visibility("hidden")]] const char fermata_internal_poll_stub[];
extern "C" [[gnu::visibility("hidden")]] const char fermata_internal_trap_stub[];

namespace fermata::internal {
namespace {

constexpr int saved_at[general_register_count] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                  REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                  REG_R12, REG_R13, REG_R14, REG_R15};

greg_t& general_register(ucontext_t& context, size_t index) {
  return context.uc_mcontext.gregs[saved_at[index]];
}
greg_t& program_counter(ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }

constexpr uint8_t test_opcode = 0x85;

// A debugger that steps over a poll, or breaks at one, has put int3 in place of its first byte. That was
// the opcode, unless the opcode comes next. But `test [rbp + disp32], eax` has the same value there.
bool hides_prefix(const uint8_t* code, ucontext_t& context, const void* fault_address) {
  if (code[1] != test_opcode) return false;
  int32_t displacement = 0;
  std::memcpy(&displacement, code + 2, sizeof displacement);
  const uintptr_t frame_pointer = context.uc_mcontext.gregs[REG_RBP];
  return frame_pointer + displacement != reinterpret_cast<uintptr_t>(fault_address);
}

// The length of a `test reg, [memory]`, or zero for any other instruction.
size_t poll_length(const uint8_t* code, ucontext_t& context, const void* fault_address) {
  constexpr uint8_t breakpoint = 0xcc;
  const bool has_rex_prefix =
      code[0] == breakpoint ? hides_prefix(code, context, fault_address) : (code[0] & 0xf0) == 0x40;
  size_t length = has_rex_prefix ? 1 : 0;
  if (code[length] != test_opcode && code[length] != breakpoint) return 0;
  ++length;
  const unsigned mode = code[length] >> 6;
  unsigned base = code[length++] & 7;
  if (base == 4) base = code[length++] & 7;  // A SIB byte.
  if (mode == 1) return length + 1;
  return mode == 2 || base == 5 ? length + 4 : length;
}

}  // namespace

const void* poll_stub_address() { return fermata_internal_poll_stub; }

bool redirect_poll_to_stub(ucontext_t& context, const void* fault_address, fermata_thread* thread,
                           Trap& trap) {
  const auto* poll = reinterpret_cast<const uint8_t*>(program_counter(context));
  const size_t length = poll_length(poll, context, fault_address);
  if (length == 0) return false;
  // Resuming at the poll itself would let back-to-back stops keep the thread there for ever.
  trap = {thread, poll + length, static_cast<uintptr_t>(general_register(context, 0))};
  general_register(context, 0) = reinterpret_cast<greg_t>(&trap);
  program_counter(context) = reinterpret_cast<greg_t>(fermata_internal_trap_stub);
  return true;
}

#else

namespace fermata::internal {
namespace {

auto& general_register(ucontext_t& context, size_t index) { return context.uc_mcontext.regs[index]; }
auto& program_counter(ucontext_t& context) { return context.uc_mcontext.pc; }

}  // namespace

const void* poll_stub_address() { return nullptr; }
bool redirect_poll_to_stub(ucontext_t&, const void*, fermata_thread*, Trap&) { return false; }

#endif

SignalRegisters::SignalRegisters(ucontext_t& context)
    : context_(context),
      interrupted_{reinterpret_cast<const void*>(program_counter(context)), registers_,
                   general_register_count} {
  for (size_t index = 0; index < general_register_count; ++index)
    registers_[index] = general_register(context, index);
}

SignalRegisters::~SignalRegisters() {
  for (size_t index = 0; index < general_register_count; ++index)
    general_register(context_, index) = registers_[index];
}

}  // namespace fermata::internal
