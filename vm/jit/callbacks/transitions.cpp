#include "jit/callbacks/transitions.hpp"

#include "frames/compiler.hpp"
#include "frames/frame_walk.hpp"
#include "interpreter/interpreter.hpp"
#include "interpreter/slow_paths.hpp"
#include "jit/callbacks/deoptimization.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm::jit {
namespace {

// Tells ExecutionStack::top where a segment ends.
Method& segment_method = []() -> Method& {
  auto& method = immortal<Method>();
  method.frame_slots = segment_slots;
  return method;
}();

[[gnu::noinline]] Slot call_any_method(JavaThread& thread, Method* method, bool selects) noexcept {
  Slot* const arguments = thread.stack.top_frame->locals + segment_slots;
  note_possible_safepoint();
  deoptimize_now_and_then(thread);
  try {
    if (selects) method = select_method(thread, arguments->as<Object*>()->klass(), method, arguments);
    const bool has_code = selects || method->linker != Linker::none;
    for (Slot* top = arguments + method->argument_slots; method->linker != Linker::none;)
      method = follow_linker(thread, *method, top, arguments);
    check_stacks_for_call(thread, method, arguments);
    // Pairs with the stores that bind or compile the method.
    const MethodEntry entry = method->entry.load(std::memory_order_acquire);
    if (entry != interpret && entry != compiler->compiled_entry) return entry(thread, method, arguments);
    // Otherwise the method's own code has sent the call here, to have the interpreter poll.
    if (entry != interpret && has_code) return compiler->call(thread, method, arguments);
    return interpret_leaving_exception(thread, method, arguments);
  } catch (const JavaException&) {
    return {};
  }
}

}  // namespace

void push_segment(JavaThread& thread, Frame* caller, Slot* locals, size_t slots, Replacement* replacement) {
  for (size_t slot = slots; slot-- > 0;) {
    locals[segment_slots + slot] = locals[slot];
    asm("");  // Keeps this short loop from becoming a call of memmove.
  }
  auto* frame = reinterpret_cast<Frame*>(locals);
  *frame = {caller, &segment_method, nullptr, locals, Frame::is_compiled};
  segment_of(frame).replacement = replacement;
  thread.stack.top_frame = frame;
}

// A native method has nothing to select or to interpret, and is often short.
Slot call_from_compiled_code(JavaThread& thread, Method* method, bool selects) noexcept {
  Slot* const arguments = thread.stack.top_frame->locals + segment_slots;
  if (selects || !method->is_native() || method->linker != Linker::none || options.deoptimize_a_lot ||
      is_native_stack_used_up(thread) || arguments + method->frame_slots > thread.stack.limit)
    return call_any_method(thread, method, selects);
  note_possible_safepoint();
  try {
    // Pairs with the store that binds the method.
    return method->entry.load(std::memory_order_acquire)(thread, method, arguments);
  } catch (const JavaException&) {
    return {};
  }
}

Slot stop_at_return(JavaThread& thread, Slot result, bool is_reference) noexcept {
  const Root object(thread, is_reference ? result.as<Ref>() : Ref());
  thread.poll();
  deoptimize_now_and_then(thread);
  return is_reference ? Slot::of(object.get()) : result;
}

FrameLink find_older_frame(const JavaThread& thread) noexcept {
  for (FrameWalk walk(thread.stack.top_frame->caller, nullptr); walk; walk.next()) {
    if (const CompiledFrame& frame = walk.compiled())
      return {frame.return_slot() + frame.code().frame_words, frame.code().start + frame.site().offset};
  }
  return {nullptr, code_space.segment_end};
}

}  // namespace fermata::vm::jit
