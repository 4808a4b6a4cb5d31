// Mounting a continuation, with two C++ frames fewer than the native method has. See Turn for why that
// counts.
#include "jit/routines/routine.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/continuations/mounting.hpp"
#include "threads/states.hpp"

namespace fermata::vm::jit {
namespace {

constexpr std::string_view name = "enterSpecial", descriptor = "(Ljdk/internal/vm/Continuation;ZZ)V";

Answer enter(JavaThread& thread, const Slot* arguments) {
  static Method* const method =
      find_loaded_class(loader_of(nullptr), continuation_fields::holder)->find_method(name, descriptor);
  if (arguments + method->frame_slots > thread.stack.limit) return declined;
  try {
    const NativeFrame frame(thread, method, const_cast<Slot*>(arguments));
    Turn turn(thread, arguments[2].as<bool>());
    if (__builtin_setjmp(turn.yield_target()) == 0) turn.run();
    return done;
  } catch (const JavaException&) {
    return threw;
  }
}

constexpr RoutineEntry entries[] = {{continuation_fields::holder, name, descriptor, enter}};

}  // namespace

std::span<const RoutineEntry> continuation_routines() { return entries; }

}  // namespace fermata::vm::jit
