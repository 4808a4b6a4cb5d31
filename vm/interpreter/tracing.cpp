#include "interpreter/tracing.hpp"

#include <algorithm>

#include "classfile/descriptor.hpp"
#include "classfile/reference_maps.hpp"
#include "frames/reserved_stack.hpp"
#include "interpreter/slow_paths.hpp"
#include "interpreter/watched_instructions.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "threads/events.hpp"

namespace fermata::vm {
namespace {

using enum Operation;

bool leaves_early(const Frame& frame) { return (frame.flags & Frame::leaves_early) != 0; }

bool awaits_repeated_call(const JavaThread& thread) {
  return thread.debugging.early_exit && thread.debugging.early_exit->arguments;
}

void end_early_exit(JavaThread& thread) {
  thread.debugging.early_exit.reset();
  events.early_exit_ended(thread);
}

// As they are now. One whose slot has been reused for another sort of value becomes zero.
std::vector<KeptValue> arguments_of(const Frame& frame) {
  const Method& method = *frame.method;
  const std::vector<uint16_t> now =
      compute_reference_map(*method.code->constants, *method.info, *method.code, frame.bci()).locals;
  std::vector<KeptValue> arguments;
  const auto add = [&](Type type) {
    const size_t slot = arguments.size();
    const bool is_reference = type == Type::reference;
    arguments.resize(slot + slot_count(type));
    if (is_reference == std::ranges::binary_search(now, slot))
      arguments[slot] = {frame.locals[slot], is_reference};
  };
  if (!method.is_static()) add(Type::reference);
  for_each_parameter(method.descriptor, [&](std::string_view parameter) { add(type_of(parameter)); });
  return arguments;
}

Step leave_early(JavaThread& thread) {
  Frame& frame = *thread.stack.top_frame;
  frame.flags = (frame.flags & ~Frame::leaves_early) | Frame::operands_are_dead;
  EarlyExit& exit = *thread.debugging.early_exit;
  const KeptValue result = std::move(exit.result);
  if (!exit.repeats_call) events.method_exiting(thread, result.get());
  while ((frame.flags & Frame::reports_exit) != 0) report_exit(thread, exit.repeats_call);
  release_monitors(thread, &frame);
  if ((frame.flags & Frame::uses_reserved_stack) != 0) close_reserved_stack(thread);
  if (exit.repeats_call) {
    exit.arguments = arguments_of(frame);
  } else {
    end_early_exit(thread);
  }
  // The last safepoint, since no reference map has the result.
  if ((frame.flags & Frame::guards_caller) != 0) pass_watermark(thread);
  frame.flags &= Frame::returns_to_cpp;
  const int slots = frame.method->result_slots;
  *frame.operands() = result.get();
  return {slots == 0 ? return_nothing : slots == 1 ? return_value : return_wide, frame.operands() + slots};
}

// The top frame is just past the call, and has its result.
Slot* go_back_to_call(JavaThread& thread, Slot* top) {
  Frame& frame = *thread.stack.top_frame;
  frame.pc -= call_cells;
  top -= data_cell<Method*>(frame.pc)->result_slots;
  for (const KeptValue& argument : *thread.debugging.early_exit->arguments) *top++ = argument.get();
  end_early_exit(thread);
  return top;
}

void report_instruction(JavaThread& thread, const Slot* top) {
  const Frame& frame = *thread.stack.top_frame;
  Translation& translation = translation_of(*frame.method);
  if (frame.pc == translation.at(frame.bci())) events.before_instruction(thread, top);
  if (!thread.stack.must_interpret || leaves_early(frame)) return;
  if (frame.pc + 1 == translation.at(0)) return events.method_entered(thread);
  const Operation operation = own_operation_of(*frame.method, frame.pc);
  if (operation < return_nothing || operation > return_boolean) return;
  // As on HotSpot, a synchronized method has left its monitor by then.
  if (!release_monitors(thread, thread.stack.top_frame)) throw_new(thread, errors::illegal_monitor_state);
  const Slot result = operation == return_nothing ? Slot{} : top[-frame.method->result_slots];
  events.method_exiting(thread, operation == return_boolean ? Slot{result.bits & 1} : result);
}

}  // namespace

Step trace_instruction(JavaThread& thread, Slot* top) {
  if (awaits_repeated_call(thread)) top = go_back_to_call(thread, top);
  const Frame& frame = *thread.stack.top_frame;
  const auto goes_on = [&] { return !leaves_early(frame) && thread.exceptions.asynchronous == nullptr; };
  if (goes_on()) thread.poll();
  if (goes_on()) report_instruction(thread, top);
  if (leaves_early(frame)) return leave_early(thread);
  if (!goes_on()) throw JavaException();
  const Operation operation = own_operation_of(*frame.method, frame.pc);
  return {operation == call_empty_constructor ? call_direct : unfused(operation), top};
}

// A yield jumps past this function, so nothing with a destructor is alive during the call.
Slot call_traced(JavaThread& thread, MethodEntry entry, Method* method, Slot* arguments) {
  {
    const NativeFrame frame(thread, method, arguments);
    events.method_entered(thread);
  }
  Slot result{};
  try {
    result = entry(thread, method, arguments);
  } catch (const JavaException&) {  // NOLINT(bugprone-empty-catch): it stays pending for the interpreter.
  }
  const bool is_reference = method->result_type == Type::reference;
  const Root object(thread, is_reference ? result.as<Ref>() : Ref());
  const NativeFrame frame(thread, method, arguments);
  if (thread.stack.must_interpret) events.method_exiting(thread, result);
  return is_reference ? Slot::of(object.get()) : result;
}

void report_exit(JavaThread& thread, bool is_dropped) {
  thread.stack.top_frame->flags &= ~Frame::reports_exit;
  events.frame_ending(thread, is_dropped);
}

bool trace_exception(JavaThread& thread, bool may_be_its_throw) {
  const Frame& frame = *thread.stack.top_frame;
  if (awaits_repeated_call(thread)) end_early_exit(thread);
  KeptValue& reported = thread.debugging.reported_exception;
  const bool is_new = reported.get().as<Object*>() != thread.exceptions.pending ||
                      (may_be_its_throw && own_operation_of(*frame.method, frame.pc) == Operation::raise);
  if (is_new && reports_exceptions.load(std::memory_order_relaxed)) {
    const Root exception(thread, thread.exceptions.pending);
    events.exception_thrown(thread);
    reported = KeptValue(exception.get());  // Only now, since an agent may have called Java.
  }
  if (!leaves_early(frame)) return false;
  take_pending_exception(thread);
  reported = {};
  return true;
}

void trace_catch(JavaThread& thread) {
  thread.debugging.reported_exception = {};
  events.exception_caught(thread, Handle(thread.stack.top_frame->operands()->reference()));
}

}  // namespace fermata::vm
