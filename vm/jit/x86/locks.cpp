// Entering and leaving monitors. objects/lock_word.hpp has the layout of the word.
#include "jit/x86/emitter.hpp"
#include "objects/lock_word.hpp"
#include "options/options.hpp"
#include "runtime/monitors/monitors.hpp"

namespace fermata::vm::jit {

// Inline only where the lock word changes between unlocked and held once by this thread.
void Emitter::emit_lock(const Step& step) {
  const bool enters = step.node->op == Op::lock;
  const Reg64 object = general(step.inputs[0].reg);
  const Address word = dword[object + offsetof(Object, lock_word)];
  const Label& slow = slow_path([this, &step, enters, object, word] {
    Label by_runtime, done;
    if (!options.use_biased_locking) {
      // eax is the word as it was found. If this thread is the owner and the count is in its lower half,
      // where adding one cannot overflow, only the count changes.
      constexpr uint32_t small_counts = recursion_mask >> 1 & recursion_mask;
      mov(r11d, dword[r15 + offsetof(JavaThread, stack.lock_id)]);
      shl(r11d, lock_owner_shift);
      xor_(r11d, eax);
      test(r11d, ~small_counts);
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
      mov(rax, object);
      call_leaf(reinterpret_cast<uintptr_t>(release_monitor));
    }
    L(done);
  });
  // Only the runtime knows the protocol for a biased word.
  if (options.use_biased_locking) return jmp(slow);
  // cmpxchg changes the word from eax to r11d, so entering and leaving only swap their roles.
  const Xbyak::Reg32 &held = enters ? r11d : eax, &unlocked = enters ? eax : r11d;
  mov(held, dword[r15 + offsetof(JavaThread, stack.lock_id)]);
  shl(held, lock_owner_shift);
  xor_(unlocked, unlocked);
  lock();
  cmpxchg(word, r11d);
  jne(slow);
}

}  // namespace fermata::vm::jit
