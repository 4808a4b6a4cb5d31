// Entering and leaving monitors. objects/lock_word.hpp has the layout of the word.
#include <bit>

#include "jit/x86/emitter.hpp"
#include "options/options.hpp"
#include "runtime/monitors/monitor_table.hpp"
#include "runtime/monitors/monitors.hpp"

namespace fermata::vm::jit {

// Inline only where the lock word changes between unlocked and held once by this thread. It looks first,
// since an exchange that fails costs as much as one that does not.
void Emitter::emit_lock(const Step& step) {
  const bool enters = step.node->op == Op::lock;
  const Reg64 object = general(step.inputs[0].reg);
  const Address word = dword[object + offsetof(Object, lock_word)];
  const Label& slow = slow_path([this, &step, enters, object, word] {
    Label inflated, by_runtime, done;
    emit_ordering(step.node->order);  // Some of the ways from here have no locked instruction.
    if (!options.use_biased_locking) {
      test(al, lock_tag_mask);
      jnz(inflated);
      emit_recursive_lock(word, enters, by_runtime);
      je(done);
      jmp(by_runtime);
      L(inflated);
      emit_inflated_lock(enters, by_runtime);
      je(done);
    }
    L(by_runtime);
    if (enters) {
      store_arguments(step.inputs, 0);
      call_runtime(step, lock_object);
    } else {
      mov(rax, object);
      call_leaf(reinterpret_cast<uintptr_t>(release_monitor));
    }
    L(done);
  });
  // Only the runtime knows the protocol for a biased word.
  if (options.use_biased_locking) return jmp(slow);
  // cmpxchg changes the word from eax to r11d.
  mov(eax, word);
  load_lock_id(r11d, lock_owner_shift);
  enters ? test(eax, eax) : xor_(r11d, eax);
  jnz(slow);
  lock();
  cmpxchg(word, r11d);
  jne(slow);
}

void Emitter::load_lock_id(const Xbyak::Reg32& to, int shift) {
  mov(to, dword[r15 + offsetof(JavaThread, stack.lock_id)]);
  shl(to, shift);
}

// If this thread is the owner and the count is small, only the count changes.
void Emitter::emit_recursive_lock(const Address& word, bool enters, const Label& by_runtime) {
  constexpr uint32_t small_counts = (most_thin_recursions - 1) << lock_tag_bits;
  static_assert(std::has_single_bit(most_thin_recursions));
  load_lock_id(r11d, lock_owner_shift);
  xor_(r11d, eax);
  test(r11d, ~small_counts);
  jne(by_runtime);
  lea(r11d, ptr[enters ? rax + one_recursion : rax - one_recursion]);
  lock();
  cmpxchg(word, r11d);
}

// The twin of InflatedMonitor's try_enter, and of its exit when nobody waits.
void Emitter::emit_inflated_lock(bool enters, const Label& by_runtime) {
  const InflatedMonitor::Layout layout = InflatedMonitor::layout();
  static_assert(std::has_single_bit(sizeof(InflatedMonitor)));
  sub(eax, inflated_tag);
  test(al, lock_tag_mask);
  jnz(by_runtime);
  shl(rax, std::countr_zero(sizeof(InflatedMonitor)) - static_cast<int>(lock_tag_bits));
  load_address(r11, &monitor_records);
  add(rax, qword[r11]);
  mov(r11, rax);
  Label outermost, done;
  if (enters) {
    mov(eax, dword[r11 + layout.state]);
    shr(eax, 1);
    cmp(eax, dword[r15 + offsetof(JavaThread, stack.lock_id)]);
    jne(outermost);
  } else {
    cmp(dword[r11 + layout.recursions], 0);
    je(outermost);
  }
  add(dword[r11 + layout.recursions], enters ? 1 : -1);
  xor_(eax, eax);
  jmp(done);
  L(outermost);
  if (!enters) {
    add(rax, layout.queued);
    cmp(rax, qword[rax]);
    jne(by_runtime);
  }
  // The exchange needs a third register. No stop can walk the frame meanwhile.
  push(rcx);
  note_shape(FrameShape::with_pushed_word);
  load_lock_id(enters ? ecx : eax, 1);
  enters ? xor_(eax, eax) : xor_(ecx, ecx);
  lock();
  cmpxchg(dword[r11 + layout.state], ecx);
  pop(rcx);
  note_shape(FrameShape::whole);
  L(done);
}

}  // namespace fermata::vm::jit
