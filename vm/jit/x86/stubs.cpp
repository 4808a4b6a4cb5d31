// The stubs bridge compiled code's conventions and those of C++, which takes its arguments in rdi, rsi and
// rdx, returns a pair in rax and rdx, and needs the stack aligned to 16 bytes. A stub is entered 8 bytes off
// that, so most push one word before they call. stubs.hpp says what each is for.
#include "jit/x86/stubs.hpp"

#include <ranges>

#include "frames/compiler.hpp"
#include "jit/callbacks/deoptimization.hpp"
#include "jit/callbacks/slow_paths.hpp"
#include "jit/callbacks/transitions.hpp"
#include "jit/profile/profile.hpp"
#include "jit/x86/assembler.hpp"
#include "options/options.hpp"

namespace fermata::vm::jit {
namespace {

class StubGenerator : Assembler {
 public:
  explicit StubGenerator(std::span<uint8_t> memory) : Assembler(memory) {}

  Stubs run() {
    emit_enter();
    emit_uncompiled();
    emit_routine_call();
    emit_slow_path();
    emit_leave();
    emit_thaw();
    // It is returned to, and goes on at the address in the frame's spare word.
    stubs_.unseal = begin();
    jmp(qword[rsp]);
    emit_leaf_call();
    emit_subtype_test();
    emit_count_class();
    stubs_.return_poll = emit_return_poll(false);
    stubs_.return_poll_with_object = emit_return_poll(true);
    return stubs_;
  }

 private:
  static_assert(Segment::saved_words == register_count + 1);
  static constexpr uint32_t saved_bytes = Segment::saved_words * sizeof(Slot);
  static constexpr uint32_t all_registers = general_registers | float_registers;

  const uint8_t* begin() {
    align(16);
    return getCurr();
  }

  template <typename Function>
  void call_function(Function* function) {
    load_address(rax, function);
    call(rax);
  }

  // Aligns the stack for a call of C++, with a word that lets `perf` find the stub's caller.
  void push_link() {
    push(rbp);
    if (options.preserves_frame_pointer) mov(rbp, rsp);
  }

  // Each register has its own word, by its number, which is how a Location finds it.
  void save(uint32_t registers) {
    sub(rsp, saved_bytes);
    for (Register reg = 0; reg < register_count; ++reg) {
      if ((registers >> reg & 1) == 0) continue;
      reg < first_float ? mov(qword[rsp + reg * sizeof(Slot)], general(reg))
                        : vmovsd(qword[rsp + reg * sizeof(Slot)], floating(reg));
    }
  }

  // Leaves the flags alone.
  void restore_and_return(uint32_t registers) {
    for (Register reg = 0; reg < register_count; ++reg) {
      if ((registers >> reg & 1) == 0) continue;
      reg < first_float ? mov(general(reg), qword[rsp + reg * sizeof(Slot)])
                        : vmovsd(floating(reg), qword[rsp + reg * sizeof(Slot)]);
    }
    lea(rsp, ptr[rsp + saved_bytes]);
    ret();
  }

  // The next two make the segment walkable. No register is live at a call, so the first saves none.
  void describe_call_site() {
    load_top_frame();
    mov(segment_field(offsetof(Segment, youngest)), rsp);
    mov(segment_field(offsetof(Segment, registers)), 0);
  }

  void save_and_describe_site() {
    // rax too: for a frame that is deoptimized on return from a call, it is the result.
    save(all_registers | 1 << first_scratch);
    load_top_frame();
    lea(rcx, ptr[rsp + saved_bytes]);
    mov(segment_field(offsetof(Segment, youngest)), rcx);
    mov(segment_field(offsetof(Segment, registers)), rsp);
    if (!options.preserves_frame_pointer) return;
    mov(qword[rcx - sizeof(Slot)], rbp);  // No register has that word.
    lea(rbp, ptr[rcx - sizeof(Slot)]);
  }

  void load_arguments() {
    load_top_frame();
    for (size_t slot = 0; slot < argument_registers.size(); ++slot)
      mov(general(argument_registers[slot]), argument_slot(slot));
  }

  // The interpreter has no frame pointer, so the chain leaps over it. Keeps rax.
  void link_to_older_frames() {
    mov(rbx, rax);
    call_function(find_older_frame);
    push(rdx);
    push(rax);
    mov(rbp, rsp);
    mov(rax, rbx);
  }

  // Compiled code preserves no register, so this saves those that C++ expects back.
  void emit_enter() {
    const std::array kept{rbx, rbp, r12, r13, r14, r15, rax};  // The last aligns the stack.
    stubs_.enter = reinterpret_cast<decltype(stubs_.enter)>(const_cast<uint8_t*>(begin()));
    for (const Reg64& reg : kept) push(reg);
    mov(r15, rdi);
    mov(r12, rsi);
    mov(rax, rdx);
    mov(r14, thread_field(offsetof(JavaThread, carrier.mutator)));
    if (options.preserves_frame_pointer) link_to_older_frames();
    load_arguments();
    call(r12);
    stubs_.segment_end = getCurr();
    if (options.preserves_frame_pointer) add(rsp, sizeof(FrameLink));
    for (const Reg64& reg : std::views::reverse(kept)) pop(reg == rax ? rcx : reg);  // rax is the result.
    ret();
  }

  // Two entries, which differ in r12: whether the runtime has yet to select the method by the receiver.
  void emit_uncompiled() {
    Label common;
    auto& selector = immortal<Method>();
    selector.compiled_entry = begin();
    stubs_.selector = &selector;
    mov(rax, r11);
    mov(r12d, 1);
    jmp(common);
    stubs_.uncompiled = begin();
    xor_(r12d, r12d);
    L(common);
    describe_call_site();
    for (size_t slot = 0; slot < argument_registers.size(); ++slot)
      mov(argument_slot(slot), general(argument_registers[slot]));
    push_link();
    mov(rdi, r15);
    mov(rsi, rax);
    mov(edx, r12d);
    call_function(call_from_compiled_code);
    return_or_unwind();
  }

  // Ends a stub that has pushed one word and called something that may leave an exception pending.
  void return_or_unwind() {
    pop(rbp);
    cmp(thread_field(offsetof(JavaThread, exceptions.pending)), 0);
    jne(leave_);
    ret();
  }

  void emit_routine_call() {
    Label declined;
    stubs_.routine_call = begin();
    describe_call_site();
    push_link();
    mov(rdi, r15);
    lea(rsi, argument_slot(0));
    call(rax);
    pop(rbp);
    test(dl, dl);  // Answer::is_given
    jz(declined);
    ret();
    L(declined);
    cmp(thread_field(offsetof(JavaThread, exceptions.pending)), 0);
    jne(leave_);
    load_arguments();
    mov(rax, r12);
    jmp(qword[rax + offsetof(Method, compiled_entry)]);
  }

  void emit_slow_path() {
    stubs_.slow_path = begin();
    save_and_describe_site();
    mov(rdi, r15);
    mov(rsi, rax);
    call_function(run_slow_path);
    test(dl, dl);  // SlowPathOutcome::must_leave
    jnz(leave_after_saving_);
    restore_and_return(all_registers);
  }

  void emit_leave() {
    Label interpret;
    // This entry is returned to, not called. Taking the return address back makes it look like a call from
    // the site. It lies in the red zone, where no signal has touched it.
    stubs_.deoptimize = begin();
    sub(rsp, sizeof(void*));
    stubs_.leave = getCurr();
    L(leave_);
    save_and_describe_site();
    L(leave_after_saving_);
    // The code may have been left before the fence of a volatile store. See merge_fences.hpp.
    lock();
    add(dword[rsp], 0);
    mov(rdi, r15);
    call_function(leave_compiled_code);
    // By the ExitTarget: drops the frames that have been left, and then returns or interprets.
    mov(rsp, rax);
    test(rdx, rdx);
    jnz(interpret);
    ret();
    L(interpret);
    // The frame pointer that the deoptimized frame had saved is still there.
    mov(rbp, qword[rsp - sizeof(Slot)]);
    push_link();
    mov(rdi, r15);
    mov(rsi, rdx);
    call_function(interpret_rebuilt_frames);
    return_or_unwind();
  }

  // Each makes room for the frames, and then ends like the stub that the youngest of them had called.
  void emit_thaw() {
    const auto make_room = [this] {
      mov(rdi, qword[rax + offsetof(ThawedSegment, context)]);
      sub(rsp, qword[rax + offsetof(ThawedSegment, bytes)]);
      mov(rsi, rsp);
    };
    stubs_.thaw = begin();
    make_room();
    push(rbp);
    call(qword[rax + offsetof(ThawedSegment, fill)]);
    return_or_unwind();
    stubs_.thaw_in_slow_path = begin();
    make_room();
    call(qword[rax + offsetof(ThawedSegment, fill)]);
    restore_and_return(all_registers);
  }

  void emit_leaf_call() {
    stubs_.leaf_call = begin();
    save(all_registers & ~callee_saved_registers);
    mov(rdi, rax);
    call(r11);
    restore_and_return(all_registers & ~callee_saved_registers);
  }

  // Class::is_subtype_of: the display, then the class itself, then its interfaces if they are few. C++ does
  // the rest.
  void emit_subtype_test() {
    Label done, next, absent, search;
    stubs_.subtype_test = begin();
    push(rcx);
    movzx(ecx, byte[r11 + offsetof(Class, display_index)]);
    cmp(qword[rax + rcx * sizeof(Class*) + offsetof(Class, display)], r11);
    je(done);
    cmp(ecx, Class::display_size);
    jne(done);  // The class has a place in displays, so that answer was final.
    cmp(rax, r11);
    je(done);
    test(word[r11 + offsetof(Class, flags)], access::is_interface);
    jz(search);
    cmp(byte[rax + offsetof(Class, has_many_interfaces)], 0);
    jne(search);
    mov(rcx, qword[rax + offsetof(Class, first_table)]);
    mov(rax, qword[rax + offsetof(Class, tables_end)]);
    L(next);
    cmp(rcx, rax);
    je(absent);
    cmp(qword[rcx + offsetof(InterfaceTable, interface)], r11);
    lea(rcx, ptr[rcx + sizeof(InterfaceTable)]);  // Leaves the flags alone.
    jne(next);
    L(done);
    pop(rcx);
    ret();
    L(absent);
    test(rsp, rsp);  // Clears the zero flag.
    jmp(done);
    L(search);
    pop(rcx);
    save(all_registers & ~callee_saved_registers);
    mov(rdi, rax);
    mov(rsi, r11);
    call_function(is_subtype);
    cmp(al, 1);
    restore_and_return(all_registers & ~callee_saved_registers);
  }

  void emit_count_class() {
    Label is_null;
    stubs_.count_class = begin();
    test(rax, rax);
    jz(is_null);
    mov(eax, dword[rax + offsetof(Object, class_id)]);
    for (size_t entry = 0; entry < sizeof(ClassCounts::entries); entry += sizeof(ClassCounts::Entry)) {
      Label found, next;
      const Address id = dword[r11 + entry + offsetof(ClassCounts::Entry, id)];
      cmp(id, eax);
      je(found, T_SHORT);
      cmp(id, 0);
      jne(next, T_SHORT);
      mov(id, eax);
      L(found);
      inc(dword[r11 + entry + offsetof(ClassCounts::Entry, count)]);
      ret();
      L(next);
    }
    inc(dword[r11 + offsetof(ClassCounts, others)]);
    ret();
    L(is_null);
    inc(dword[r11 + offsetof(ClassCounts, nulls)]);
    ret();
  }

  const uint8_t* emit_return_poll(bool is_reference) {
    const uint8_t* start = begin();
    describe_call_site();
    push_link();
    mov(rdi, r15);
    mov(rsi, rax);
    mov(edx, is_reference ? 1 : 0);
    call_function(stop_at_return);
    pop(rbp);
    ret();
    return start;
  }

  Stubs stubs_{};
  Label leave_, leave_after_saving_;
};

}  // namespace

bool processor_suffices() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("fma");
}

Stubs generate_stubs(std::span<uint8_t> memory) { return StubGenerator(memory).run(); }

}  // namespace fermata::vm::jit
