// The dispatch loop. Its operations are in the three .inc files beside it.
//
// `top` points past the topmost operand. Only the pc is ever saved: the reference map of its bytecode says
// how deep the operands are, so an operation leaves them in place until it is past its last safepoint.
// Back edges, calls, returns and handlers test the poll word, and switch to the safepoint table if it is
// armed. Under the global polling page, a stop also overwrites the one table that all threads share.
#include "interpreter/interpreter.hpp"

#include <algorithm>
#include <cmath>

#include "frames/compiler.hpp"
#include "interpreter/operations.hpp"
#include "interpreter/quickening.hpp"
#include "interpreter/slow_paths.hpp"
#include "interpreter/tracing.hpp"
#include "interpreter/translator.hpp"
#include "interpreter/watched_instructions.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/sampling.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/invoke/finalization.hpp"
#include "runtime/invoke/throwables.hpp"
#include "runtime/linking/method_handles.hpp"
#include "runtime/monitors/monitors.hpp"
#include "safepoints/dispatch_table.hpp"
#include "support/arithmetic.hpp"

namespace fermata::vm {
namespace {

template <typename T>
void push(Slot*& top, T value) {
  *top = Slot::of(value);
  top += slots_of<T>;
}

template <typename T>
T pop(Slot*& top) {
  top -= slots_of<T>;
  return top->as<T>();
}

// Where a field of this type is: a T*, or a HeapSlot* if T is Object*.
template <typename T>
auto* field_place(Object* object, size_t offset) {
  if constexpr (std::is_pointer_v<T>) {
    return object->slot_at(offset);
  } else {
    return object->address<T>(offset);
  }
}

template <typename T>
auto* element_place(Object* array, Slot index) {
  if constexpr (std::is_pointer_v<T>) {
    return array->element_slot(index.as<uint32_t>());
  } else {
    return array->elements<T>() + index.as<uint32_t>();
  }
}

Object* value_at(HeapSlot* place) { return load_reference(place); }

template <typename T>
T value_at(T* place) {
  return *place;
}

template <typename T>
T load_from(Object* object, size_t offset) {
  return value_at(field_place<T>(object, offset));
}

template <typename T>
T element_of(Object* array, Slot index) {
  return value_at(element_place<T>(array, index));
}

bool is_in_bounds(const Object* array, Slot index) {
  return array != nullptr && index.as<uint32_t>() < static_cast<uint32_t>(array->length);
}

Class* class_operand(const Instruction* pc) { return class_from_id(static_cast<uint32_t>(pc->operand)); }

Slot constant_operand(const Instruction* pc) { return Slot::of(pc->operand); }

void note_receiver(Instruction* call, uint32_t id) {
  ReceiverProfile& profile = data_cell<ReceiverProfile>(call, 2);
  if (profile.first == id || profile.second == ReceiverProfile::many || profile.second == id) [[likely]]
    return;
  if (profile.first == 0) {
    profile.first = id;
  } else {
    profile.second = profile.second == 0 ? id : ReceiverProfile::many;
  }
}

// Relaxed, and not even a read-modify-write: a count that is lost in a race only delays a compilation.
template <typename Counter>
auto count(Counter&& counter, int step) {
  const auto value = counter.load(std::memory_order_relaxed) + step;
  counter.store(value, std::memory_order_relaxed);
  return value;
}

Frame* push_frame(JavaThread& thread, Frame* caller, Method* method, Instruction* first, Slot* arguments,
                  uint32_t flags) {
  auto* frame = reinterpret_cast<Frame*>(arguments + method->max_locals);
  *frame = {caller, method, first, arguments, flags};
  return thread.stack.top_frame = frame;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are labels, types and operators.
// Pairs with the stores in dispatch_table.cpp. Either entry is right, so no order is needed.
#define DISPATCH() goto* __atomic_load_n(&table[static_cast<size_t>(operation_of(pc))], __ATOMIC_RELAXED)
#define NEXT(cells) \
  do {              \
    pc += (cells);  \
    DISPATCH();     \
  } while (false)
#define POLL_AND_NEXT(cells)                                                   \
  do {                                                                         \
    if (fermata_poll_pending(thread.carrier.mutator)) table = safepoint_table; \
    NEXT(cells);                                                               \
  } while (false)
#define SAVE_PC() (frame->pc = pc)
// Programs may catch these in a loop, and a C++ exception takes microseconds.
#define RAISE(throwable)                     \
  do {                                       \
    SAVE_PC();                               \
    thread.exceptions.pending = (throwable); \
    goto find_handler;                       \
  } while (false)
#define UNLIKELY(condition) __builtin_expect(condition, false)

Slot run(JavaThread& thread, Slot* top) {
#define ADDRESS_OF(name) &&do_##name,
#define ADDRESS_OF_SAFEPOINT(name) &&at_safepoint,
  static const void* const normal_table[] = {FERMATA_OPERATIONS(ADDRESS_OF)};
  static const void* const safepoint_table[] = {FERMATA_OPERATIONS(ADDRESS_OF_SAFEPOINT)};

  static const void* const* const shared_table = share_dispatch_table(normal_table, safepoint_table);

  const void* const* table = shared_table;
  Frame* frame;
  Instruction* pc;
  Slot* locals;
  Method* callee;
  Slot result;

resume_top_frame:
  frame = thread.stack.top_frame;
  pc = frame->pc;
  locals = frame->locals;
  POLL_AND_NEXT(0);

at_safepoint:
  SAVE_PC();
  table = shared_table;
  if (!thread.stack.must_interpret) thread.poll();  // Tracing may have work to do before it polls.
  if (UNLIKELY(thread.stack.must_interpret)) goto do_watched;
  if (UNLIKELY(thread.exceptions.asynchronous != nullptr)) goto find_handler;
  goto* normal_table[static_cast<size_t>(operation_of(pc))];

do_watched : {
  SAVE_PC();
  const Step step = trace_instruction(thread, top);
  pc = frame->pc;
  top = step.top;
  goto* normal_table[static_cast<size_t>(step.operation)];
}

do_unresolved:
  SAVE_PC();
  goto* normal_table[static_cast<size_t>(quicken(thread, top))];

null_pointer:
  RAISE(new_throwable(thread, errors::null_pointer));

find_handler:
  top = unwind(thread);
  if (top == nullptr) return {};
  goto resume_top_frame;

#include "interpreter/control.inc"
#include "interpreter/objects.inc"
#include "interpreter/values.inc"
}
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace

Slot resume_interpreting(JavaThread& thread, Slot* top) {
  for (;; top = nullptr) {
    if (top == nullptr) top = unwind(thread);
    if (top == nullptr) return {};
    try {
      return run(thread, top);
    } catch (const JavaException&) {  // NOLINT(bugprone-empty-catch): the next round unwinds.
    }
  }
}

Slot resume_after_instruction(JavaThread& thread, Slot* top) {
  if (thread.exceptions.pending != nullptr) return resume_interpreting(thread, nullptr);
  Instruction*& pc = thread.stack.top_frame->pc;
  const Operation operation = own_operation_of(*thread.stack.top_frame->method, pc);
  if (operation == Operation::monitor_enter) --top;
  pc += operation == Operation::monitor_enter || operation == Operation::enter_synchronized ? 1 : call_cells;
  return resume_interpreting(thread, top);
}

Slot interpret_leaving_exception(JavaThread& thread, Method* method, Slot* arguments) {
  // Pairs with the store in translate.
  Instruction* first = method->first_instruction.load(std::memory_order_acquire);
  if (first == nullptr) first = translate(thread, method, arguments);
  if (first == nullptr) return method->entry.load(std::memory_order_acquire)(thread, method, arguments);
  Frame* frame = push_frame(thread, thread.stack.top_frame, method, first, arguments, Frame::returns_to_cpp);
  return resume_interpreting(thread, frame->operands());
}

Slot interpret(JavaThread& thread, Method* method, Slot* arguments) {
  const Slot result = interpret_leaving_exception(thread, method, arguments);
  if (thread.exceptions.pending != nullptr) throw JavaException();
  return result;
}

}  // namespace fermata::vm
