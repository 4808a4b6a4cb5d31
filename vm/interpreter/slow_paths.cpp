#include "interpreter/slow_paths.hpp"

#include <fmt/core.h>

#include "classfile/bytecode.hpp"
#include "frames/reserved_stack.hpp"
#include "interpreter/operations.hpp"
#include "interpreter/tracing.hpp"
#include "interpreter/translator.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/sampling.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/classes/origins.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "runtime/invoke/throwables.hpp"
#include "runtime/linking/method_handles.hpp"
#include "runtime/linking/resolution.hpp"
#include "runtime/monitors/monitors.hpp"
#include "threads/events.hpp"

namespace fermata::vm {
namespace {

enum class Catch : uint8_t { caught, passed, replaced };

// A failure to resolve the class replaces the exception.
Catch try_to_catch(JavaThread& thread, const Method& method, uint16_t catch_type) {
  if (catch_type == 0) return Catch::caught;
  if (const Class* caught = class_if_resolved(method, catch_type))
    return thread.exceptions.pending->klass()->is_subtype_of(caught) ? Catch::caught : Catch::passed;
  const Root exception(thread, take_pending_exception(thread));
  try {
    const Class* caught = resolve_class(thread, Pool(method), catch_type);
    thread.exceptions.pending = exception.get();
    return exception->klass()->is_subtype_of(caught) ? Catch::caught : Catch::passed;
  } catch (const JavaException&) {
    return Catch::replaced;
  }
}

Instruction* find_handler(JavaThread& thread, const Frame& frame) {
  if ((frame.flags & Frame::has_returned) != 0) return nullptr;
  // The method's own handlers run with its monitor held.
  if (frame.pc < translation_of(*frame.method).at(0)) return nullptr;
  // A redefinition may change the frame's method meanwhile, but not its code.
  const std::span handlers = frame.method->code->handlers;
  std::vector<bool> has_failed;
  uint32_t bci = frame.bci();
  for (size_t next = 0; next < handlers.size();) {
    thread.poll();
    const size_t index = next++;
    const ExceptionHandler& handler = handlers[index];
    if (!covers(handler, bci) || (!has_failed.empty() && has_failed[index])) continue;
    const Catch outcome = try_to_catch(thread, *frame.method, handler.catch_type);
    if (outcome == Catch::caught) return translation_of(*frame.method).at(handler.target);
    if (outcome == Catch::passed) continue;
    // As in HotSpot, the new exception counts as thrown by the handler's first instruction. Each handler
    // fails only once, since it may cover itself.
    has_failed.resize(handlers.size());
    has_failed[index] = true;
    bci = handler.target;
    next = 0;
  }
  return nullptr;
}

void complain_of_unbalanced_locking(JavaThread& thread) {
  take_pending_exception(thread);
  try {
    throw_new(thread, errors::illegal_monitor_state);
  } catch (const JavaException&) {  // NOLINT(bugprone-empty-catch): it is pending now.
  }
}

}  // namespace

Ref new_bad_access(JavaThread& thread, Object* array, int32_t index) {
  if (array == nullptr) return new_throwable(thread, errors::null_pointer);
  return new_throwable(thread, errors::array_index,
                       fmt::format("Index {} out of bounds for length {}", index, array->length));
}

Ref new_bad_store(JavaThread& thread, const Class* stored) {
  return new_throwable(thread, errors::array_store, stored->external_name());
}

Ref new_bad_cast(JavaThread& thread, Class* from, Class* to) {
  return new_throwable(thread, errors::class_cast,
                       fmt::format("class {} cannot be cast to class {} ({})", from->external_name(),
                                   to->external_name(), describe_origins(from, to)));
}

void throw_bad_special_receiver(JavaThread& thread, const Class* receiver, const Class* caller) {
  throw_new(thread, errors::illegal_access,
            fmt::format("Receiver class {} must be the current class or a subtype of interface {}",
                        receiver->external_name(), caller->external_name()));
}

// These accesses pair with every other volatile access to the field.
Slot load_value(Type type, const void* address) {
  if (type == Type::reference)
    return Slot::of(load_reference_volatile(static_cast<const HeapSlot*>(address)));
  return with_primitive_type(type, [&]<typename T>(T value) {
    __atomic_load(static_cast<const T*>(address), &value, __ATOMIC_SEQ_CST);
    return Slot::of(value);
  });
}

void store_value(Type type, void* address, Slot value, bool is_volatile) {
  if (type == Type::reference) {
    (is_volatile ? store_reference_volatile : store_reference)(static_cast<HeapSlot*>(address),
                                                               value.as<Object*>());
    return;
  }
  if (type == Type::boolean) value.bits &= 1;
  with_primitive_type(type, [&]<typename T>(T) {
    T narrowed = value.as<T>();
    if (is_volatile) {
      __atomic_store(static_cast<T*>(address), &narrowed, __ATOMIC_SEQ_CST);
    } else {
      *static_cast<T*>(address) = narrowed;
    }
  });
}

Object* new_multi_array_from(JavaThread& thread, Class* array_class, const Slot* top, int dimensions) {
  std::array<int32_t, UINT8_MAX> lengths;
  for (int index = 0; index < dimensions; ++index) lengths[index] = top[index - dimensions].as<int32_t>();
  return offer_as_sample(thread, new_multi_array(thread, array_class, std::span(lengths).first(dimensions)));
}

Method* follow_linker(JavaThread& thread, const Method& linker, Slot*& top, Slot* loose_arguments) {
  auto* const receiver = top[-linker.argument_slots].as<Object*>();
  if (linker.linker == Linker::invoke_basic) return entry_of_method_handle(receiver);
  auto* target = static_cast<Method*>(member_name_target.get((--top)->as<Ref>()));
  if (linker.linker == Linker::to_static) return target;
  if (receiver == nullptr) throw_new(thread, errors::null_pointer);
  return linker.linker == Linker::to_special
             ? target
             : select_method(thread, receiver->klass(), target, loose_arguments);
}

bool release_monitors(JavaThread& thread, Frame* frame) {
  if ((frame->flags & Frame::holds_monitors) == 0) return true;
  frame->flags &= ~Frame::holds_monitors;
  int count = 0;
  for (size_t index = thread.stack.held_monitors.size(); index-- > 0;) {
    const HeldMonitor held = thread.stack.held_monitors[index];
    if (held.frame != frame && held.frame != nullptr) break;
    if (held.frame == frame && exit_monitor(thread, held.object, frame)) ++count;
  }
  return count == (frame->method->is_synchronized() ? 1 : 0);
}

void prepare_to_return(JavaThread& thread) {
  Frame* frame = thread.stack.top_frame;
  if (!release_monitors(thread, frame)) throw_new(thread, errors::illegal_monitor_state);
  if ((frame->flags & Frame::uses_reserved_stack) == 0) return;
  frame->flags |= Frame::has_returned;
  throw_stack_overflow(thread, "Delayed StackOverflowError due to ReservedStackAccess annotated method");
}

Slot* unwind(JavaThread& thread) {
  const Frame* const first = thread.stack.top_frame;
  for (Frame* frame = thread.stack.top_frame;;) {
    frame->flags |= Frame::operands_are_dead;
    thread.poll();
    if (thread.exceptions.asynchronous != nullptr) {
      thread.exceptions.pending = std::exchange(thread.exceptions.asynchronous, nullptr);
    }
    const bool is_reported = reports_exceptions.load(std::memory_order_relaxed);
    if ((is_reported || thread.stack.must_interpret) && trace_exception(thread, frame == first))
      return frame->operands();
    if (Instruction* handler = find_handler(thread, *frame)) {
      frame->pc = handler;
      frame->flags &= ~Frame::operands_are_dead;
      *frame->operands() = Slot::of(take_pending_exception(thread));
      if (is_reported) trace_catch(thread);
      return frame->operands() + 1;
    }
    if (thread.stack.must_interpret) events.method_exiting(thread, {});
    if ((frame->flags & Frame::reports_exit) != 0) report_exit(thread);
    if (!release_monitors(thread, frame)) complain_of_unbalanced_locking(thread);
    if ((frame->flags & Frame::guards_caller) != 0) pass_watermark(thread);
    if ((frame->flags & Frame::leaves_early) != 0) continue;  // Asked for at one of those safepoints.
    if ((frame->flags & Frame::uses_reserved_stack) != 0) close_reserved_stack(thread);
    const bool is_last = (frame->flags & Frame::returns_to_cpp) != 0;
    frame = pop_frame(thread, frame);
    if (is_last) return nullptr;
  }
}

}  // namespace fermata::vm
