#include "jit/callbacks/deoptimization.hpp"

#include <random>
#include <ranges>

#include "classfile/bytecode.hpp"
#include "frames/compiler.hpp"
#include "frames/reserved_stack.hpp"
#include "interpreter/interpreter.hpp"
#include "interpreter/operations.hpp"
#include "interpreter/translator.hpp"
#include "interpreter/watched_instructions.hpp"
#include "jit/callbacks/frame_values.hpp"
#include "jit/profile/profile.hpp"
#include "objects/pool.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "runtime/linking/method_handles.hpp"
#include "runtime/monitors/monitors.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jit {
namespace {

// A handler whose class is not resolved yet counts, since resolving it could run Java code. So does a
// monitor that no handler would release, for which the interpreter throws IllegalMonitorStateException.
bool may_catch(const CompiledFrame& frame, const Class* thrown) {
  bool found = false;
  for_each_scope(frame, [&](const Scope& scope, std::span<const Location>) {
    found |= scope.lock_count > (scope.method->is_synchronized() ? 1 : 0);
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
    for (const Location lock : std::views::reverse(values.last(scope.lock_count))) {
      if (lock.kind != Location::removed) release_monitor(frame.value_at(lock).as<Object*>());
    }
  });
}

void drop_youngest(Segment& segment, const CompiledFrame& frame) {
  segment.youngest = frame.return_slot() + 1 + frame.code().frame_words;
  segment.registers = nullptr;
}

// Writes the scope's frame at `locals` after those of its callers, and returns the end of its operands.
Slot* rebuild(JavaThread& thread, const FrameValues& values, std::span<const Scope> scopes,
              const Scope& scope, const Location* location, Slot* locals, uint32_t flags) {
  if (scope.caller >= 0) {
    locals = rebuild(thread, values, scopes, scopes[scope.caller], location + scope.value_count(), locals,
                     std::exchange(flags, 0));
  }
  Slot* next = locals;
  for (size_t count = scope.method->max_locals; count > 0; --count) *next++ = values.at(*location++);
  auto* frame = reinterpret_cast<Frame*>(next);
  *frame = {thread.stack.top_frame, scope.method, translation_of(*scope.method).at(scope.bci), locals,
            scope.lock_count != 0 ? flags | Frame::holds_monitors : flags};
  thread.stack.top_frame = frame;
  next = frame->operands();
  for (size_t count = scope.operand_count; count > 0; --count) *next++ = values.at(*location++);
  for (size_t count = scope.lock_count; count > 0; --count)
    thread.stack.held_monitors.push_back({values.at(*location++).as<Object*>(), frame});
  return next;
}

// The top frames have just been rebuilt from the compiled one.
void apply_amendment(JavaThread& thread, const CompiledFrame& compiled) {
  const auto entry = thread.debugging.amendments.extract(compiled.return_slot());
  if (!entry) return;
  const auto frame_at = [&](uint32_t inlining_depth) {
    Frame* frame = thread.stack.top_frame;
    for (; inlining_depth > 0; --inlining_depth) frame = frame->caller;
    return frame;
  };
  for (const auto& [place, value] : entry.mapped().locals)
    frame_at(place.first)->locals[place.second] = value.get();
  for (const auto& [depth, flags] : entry.mapped().flags) frame_at(depth)->flags |= flags;
}

// Only the interpreter tells agents that an exception passes a frame.
bool is_observed(const JavaThread& thread, const CompiledFrame& frame) {
  return reports_exceptions.load(std::memory_order_relaxed) || thread.stack.must_interpret ||
         thread.debugging.amendments.contains(frame.return_slot());
}

const Method& callee_at(const Scope& scope) {
  Instruction* call = translation_of(*scope.method).at(scope.bci);
  return own_operation_of(*scope.method, call) == Operation::call_linked
             ? *data_cell<const LinkedCall*>(call)->adapter
             : *data_cell<Method*>(call);
}

// Moves the frame past its call, and pushes the result.
Slot* finish_call(Frame* frame, Slot* top, const Method& callee, Slot result) {
  frame->pc += call_cells;
  *top = result;
  return top + callee.result_slots;
}

// Whether the frame is left because of a check that compiled code could throw for.
bool has_failed_check(const Site& site, Object* exception) {
  if (exception == nullptr) return site.kind == SiteKind::failed_check;
  // An array's length has no guard: the allocation's slow path throws.
  return site.kind == SiteKind::slow_path && is_instance_of(exception, errors::negative_array_size);
}

// Tells the next compilation why this frame is left, and has the interpreter come back to compiled code soon.
void learn_from_exit(const CompiledFrame& frame, Object* exception) {
  const Site& site = frame.site();
  const Scope& innermost = frame.code().scopes[site.scope];
  Profile& profile = Profile::of(*innermost.method);
  if (site.kind == SiteKind::unexpected) profile.set(Profile::trapped, innermost.bci);
  const bool has_failed = has_failed_check(site, exception);
  if (has_failed) profile.count_failure(innermost.bci);
  const bool lacks_handler = exception != nullptr && !frame.is_marked_for_deoptimization() &&
                             (site.kind == SiteKind::call || site.kind == SiteKind::unhandled_throw);
  const bool wants_exception_compiled =
      frame.code().has_handlers && (lacks_handler || (has_failed && profile.fails_often(innermost.bci)));
  const bool keeps_code = site.kind >= SiteKind::exception && site.kind < SiteKind::unexpected;
  for_each_scope(frame, [&](const Scope& scope, std::span<const Location>) {
    if (wants_exception_compiled) Profile::of(*scope.method).set(Profile::threw, scope.bci);
    if (exception != nullptr || keeps_code) hasten_loops_around(*scope.method, scope.bci);
  });
  if (wants_exception_compiled || site.kind >= SiteKind::unexpected) compiler->note_trap(frame.code(), site);
}

bool uses_reserved_stack(const JavaThread& thread, const CompiledFrame& frame) {
  return frame.return_slot() == thread.stack.reserved_zone_user;
}

// `result` matters if a call has just returned. Empty if there is no memory for the frame's removed objects.
std::optional<ExitTarget> deoptimize(JavaThread& thread, const CompiledFrame& frame, Slot result) {
  const Site& site = frame.site();
  const bool throws = thread.exceptions.pending != nullptr;
  const Method* callee =
      is_call(site.kind) && !throws ? &callee_at(frame.code().scopes[site.scope]) : nullptr;
  const bool gives_object = callee != nullptr && callee->result_type == Type::reference;
  learn_from_exit(frame, thread.exceptions.pending);
  const Root result_object(thread, gives_object ? result.as<Ref>() : Ref());
  FrameValues values(thread, frame);
  if (!values.rebuild_removed_objects()) return {};

  Frame* const link = thread.stack.top_frame;
  Segment& segment = segment_of(link);
  drop_youngest(segment, frame);
  const uint8_t** const return_slot = segment.youngest;
  // The frames of a loop's code overwrite the segment, and go back to the interpreter that they came from.
  Replacement* const replacement =
      frame.code().entry_bci != CompiledMethod::whole_method ? segment.replacement : nullptr;
  if (replacement != nullptr) thread.stack.top_frame = link->caller;
  const Frame* const older = thread.stack.top_frame;
  Slot* top = rebuild(thread, values, frame.code().scopes, frame.code().scopes[site.scope],
                      frame.first_value(), link->locals + (replacement != nullptr ? 0 : segment_slots),
                      replacement != nullptr ? replacement->flags : Frame::returns_to_cpp);
  apply_amendment(thread, frame);
  if (uses_reserved_stack(thread, frame)) pass_reserved_stack_to_interpreter(thread, older);
  if (callee != nullptr)
    top = finish_call(thread.stack.top_frame, top, *callee,
                      gives_object ? Slot::of(result_object.get()) : result);
  if (replacement != nullptr) replacement->top = std::exchange(top, nullptr);
  return ExitTarget{return_slot, top};
}

}  // namespace

ExitTarget leave_compiled_code(JavaThread& thread) noexcept {
  Segment& segment = segment_of(thread.stack.top_frame);
  const Slot result = segment.registers[0];  // rax
  for (CompiledFrame frame(segment); frame; frame = CompiledFrame(segment)) {
    const Object* exception = thread.exceptions.pending;
    const bool may_stay_compiled =
        exception != nullptr && !uses_reserved_stack(thread, frame) && !is_observed(thread, frame);
    if (may_stay_compiled && frame.site().kind == SiteKind::catching_call &&
        !frame.is_marked_for_deoptimization())
      break;
    if (!may_stay_compiled || may_catch(frame, exception->klass())) {
      if (const std::optional<ExitTarget> target = deoptimize(thread, frame, result)) return *target;
      // As on HotSpot, a frame that cannot be rebuilt ends, and none of its handlers runs.
      if (uses_reserved_stack(thread, frame)) close_reserved_stack(thread);
      thread.debugging.amendments.erase(frame.return_slot());
    }
    release_locks(frame);
    drop_youngest(segment, frame);
    thread.poll();
  }
  return {segment.youngest, nullptr};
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
