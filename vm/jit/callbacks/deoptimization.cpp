#include "jit/callbacks/deoptimization.hpp"

#include <random>
#include <ranges>

#include "classfile/bytecode.hpp"
#include "frames/compiler.hpp"
#include "frames/reserved_stack.hpp"
#include "interpreter/interpreter.hpp"
#include "interpreter/operations.hpp"
#include "interpreter/translator.hpp"
#include "objects/pool.hpp"
#include "runtime/linking/method_handles.hpp"
#include "runtime/monitors/monitors.hpp"

namespace fermata::vm::jit {
namespace {

// Innermost first.
template <typename Visit>
void for_each_scope(const CompiledFrame& frame, Visit visit) {
  const Location* values = frame.first_value();
  for (int32_t index = frame.site().scope; index >= 0;) {
    const Scope& scope = frame.code().scopes[index];
    visit(scope, std::span(values, scope.value_count()));
    values += scope.value_count();
    index = scope.caller;
  }
}

// A handler whose class is not resolved yet counts, since resolving it could run Java code.
bool may_catch(const CompiledFrame& frame, const Class* thrown) {
  bool found = false;
  for_each_scope(frame, [&](const Scope& scope, std::span<const Location>) {
    for (const ExceptionHandler& handler : scope.method->code->handlers) {
      if (!covers(handler, scope.bci)) continue;
      // Entry 0, which catches all, stays null.
      const Class* caught = class_if_resolved(*scope.method, handler.catch_type);
      found |= caught == nullptr || thrown->is_subtype_of(caught);
    }
  });
  return found;
}

void release_locks(const CompiledFrame& frame) {
  for_each_scope(frame, [&](const Scope& scope, std::span<const Location> values) {
    for (const Location lock : std::views::reverse(values.last(scope.lock_count)))
      release_monitor(frame.value_at(lock).as<Object*>());
  });
}

void drop_youngest(Segment& segment, const CompiledFrame& frame) {
  segment.youngest = frame.return_slot() + 1 + frame.code().frame_words;
  segment.registers = nullptr;
}

// Writes the scope's frame at `locals` after those of its callers, and returns the end of its operands.
Slot* rebuild(JavaThread& thread, const CompiledFrame& compiled, const Scope& scope, const Location* values,
              Slot* locals, uint32_t flags) {
  if (scope.caller >= 0) {
    locals = rebuild(thread, compiled, compiled.code().scopes[scope.caller], values + scope.value_count(),
                     locals, std::exchange(flags, 0));
  }
  Slot* next = locals;
  for (size_t count = scope.method->max_locals; count > 0; --count) *next++ = compiled.value_at(*values++);
  auto* frame = reinterpret_cast<Frame*>(next);
  *frame = {thread.stack.top_frame, scope.method, translation_of(*scope.method).at(scope.bci), locals,
            scope.lock_count != 0 ? flags | Frame::holds_monitors : flags};
  thread.stack.top_frame = frame;
  next = frame->operands();
  for (size_t count = scope.operand_count; count > 0; --count) *next++ = compiled.value_at(*values++);
  for (size_t count = scope.lock_count; count > 0; --count)
    thread.stack.held_monitors.push_back({compiled.value_at(*values++).as<Object*>(), frame});
  return next;
}

// Moves the frame past its call, and pushes the result.
Slot* finish_call(Frame* frame, Slot* top, Slot result) {
  const bool is_linked = operation_of(frame->pc) == Operation::call_linked;
  const Method* callee =
      is_linked ? data_cell<const LinkedCall*>(frame->pc)->adapter : data_cell<Method*>(frame->pc);
  frame->pc += call_cells;
  *top = result;
  return top + callee->result_slots;
}

}  // namespace

ExitTarget leave_compiled_code(JavaThread& thread) noexcept {
  Frame* const link = thread.stack.top_frame;
  Segment& segment = segment_of(link);
  const Slot result = segment.registers[0];  // rax, which matters if a call has just returned.
  CompiledFrame frame(segment);
  const bool throws = thread.exceptions.pending != nullptr;
  const auto uses_reserved_stack = [&] { return frame.return_slot() == thread.stack.reserved_zone_user; };
  while (throws && frame && !uses_reserved_stack() && !may_catch(frame, thread.exceptions.pending->klass())) {
    release_locks(frame);
    drop_youngest(segment, frame);
    thread.poll();
    frame = CompiledFrame(segment);
  }
  if (!frame) return {segment.youngest, nullptr};

  const Site& site = frame.site();
  if (site.kind >= SiteKind::unexpected) compiler->note_trap(frame.code(), site);
  if (throws || site.kind == SiteKind::exception || site.kind == SiteKind::outer_loop) {
    for_each_scope(frame, [](const Scope& scope, std::span<const Location>) {
      hasten_loops_around(*scope.method, scope.bci);
    });
  }
  drop_youngest(segment, frame);
  const uint8_t** const return_slot = segment.youngest;
  // The frames of a loop's code overwrite the segment, and go back to the interpreter that they came from.
  Replacement* const replacement =
      frame.code().entry_bci != CompiledMethod::whole_method ? segment.replacement : nullptr;
  if (replacement != nullptr) thread.stack.top_frame = link->caller;
  const Frame* const older = thread.stack.top_frame;
  Slot* top = rebuild(thread, frame, frame.code().scopes[site.scope], frame.first_value(),
                      link->locals + (replacement != nullptr ? 0 : segment_slots),
                      replacement != nullptr ? replacement->flags : Frame::returns_to_cpp);
  if (uses_reserved_stack()) pass_reserved_stack_to_interpreter(thread, older);
  if (site.kind == SiteKind::call && !throws) top = finish_call(thread.stack.top_frame, top, result);
  if (replacement != nullptr) replacement->top = std::exchange(top, nullptr);
  return {return_slot, top};
}

Slot interpret_rebuilt_frames(JavaThread& thread, Slot* top) noexcept {
  return resume_interpreting(thread, thread.exceptions.pending != nullptr ? nullptr : top);
}

void deoptimize_frames_by_chance(const JavaThread& thread) {
  constexpr uint32_t odds = 16, most_frames = 4;
  thread_local std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): runs are meant to repeat.
  if (random() % odds != 0) return;
  CompiledFrame frame(segment_of(thread.stack.top_frame));
  for (uint32_t left = 1 + random() % most_frames; frame && left > 0; --left, frame = frame.caller())
    frame.mark_for_deoptimization();
}

}  // namespace fermata::vm::jit
