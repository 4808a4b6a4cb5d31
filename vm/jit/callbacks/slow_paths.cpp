#include "jit/callbacks/slow_paths.hpp"

#include <cmath>

#include "frames/compiler.hpp"
#include "interpreter/slow_paths.hpp"
#include "jit/callbacks/deoptimization.hpp"
#include "objects/loader.hpp"
#include "references/java_heap.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/sampling.hpp"
#include "runtime/monitors/monitors.hpp"

namespace fermata::vm::jit {
namespace {

// The code may fill a young object without barriers. So if one grows old in an agent's callback, it gets
// another.
template <typename Allocate>
Slot allocate_sampled(JavaThread& thread, Allocate allocate) {
  const Ref fresh = allocate();
  if (!samples_allocations.load(std::memory_order_relaxed)) return Slot::of(fresh);
  const bool was_young = java_heap->is_young(fresh);
  const Ref object = offer_as_sample(thread, fresh);
  return Slot::of(was_young && !java_heap->is_young(object) ? allocate() : object);
}

}  // namespace

Slot allocate_object(JavaThread& thread, const Slot* class_alone) {
  auto* klass = reinterpret_cast<Class*>(class_alone->bits);
  return allocate_sampled(thread, [&] { return new_instance(thread, klass); });
}

Slot allocate_array(JavaThread& thread, const Slot* class_and_length) {
  auto* klass = reinterpret_cast<Class*>(class_and_length->bits);
  const auto length = class_and_length[1].as<int32_t>();
  return allocate_sampled(thread, [&] { return new_array(thread, klass, length); });
}

Slot allocate_multi_array(JavaThread& thread, const Slot* class_dimensions_and_lengths) {
  const Slot* arguments = class_dimensions_and_lengths;
  const auto dimensions = arguments[1].as<int32_t>();
  return Slot::of(new_multi_array_from(thread, reinterpret_cast<Class*>(arguments->bits),
                                       arguments + 2 + dimensions, dimensions));
}

Slot lock_object(JavaThread& thread, const Slot* object_alone) {
  acquire_monitor(thread, object_alone->as<Ref>());
  return {};
}

Slot stop_at_poll(JavaThread& thread, const Slot* /*nothing*/) {
  thread.poll();
  return {};
}

Slot report_hot_code(JavaThread& thread, const Slot* /*nothing*/) {
  const CompiledFrame frame(segment_of(thread.stack.top_frame));
  if (compiler->note_hot_code(thread, frame)) frame.mark_for_deoptimization();
  return {};
}

Slot float_remainder(JavaThread& /*thread*/, const Slot* operands) {
  return Slot::of(std::fmod(operands[0].as<float>(), operands[1].as<float>()));
}

Slot double_remainder(JavaThread& /*thread*/, const Slot* operands) {
  return Slot::of(std::fmod(operands[0].as<double>(), operands[1].as<double>()));
}

SlowPathOutcome run_slow_path(JavaThread& thread, RuntimeFunction function) noexcept {
  Slot result{};
  try {
    result = function(thread, thread.stack.top_frame->locals + segment_slots);
  } catch (const JavaException&) {
    return {{}, true};
  }
  deoptimize_now_and_then(thread);
  // Only the interpreter delivers an asynchronous exception.
  return {result, *segment_of(thread.stack.top_frame).youngest == code_space.deoptimize ||
                      thread.exceptions.asynchronous != nullptr};
}

void scan_code_objects(CompiledMethod* code) noexcept {
  const uint32_t marking_number = class_groups.marking_number();
  // Pairs with itself. Relaxed: a thread that is still scanning them holds up the stop that ends the marking.
  if (code->scanned_in_marking.load(std::memory_order_relaxed) == marking_number) return;
  code->scanned_in_marking.store(marking_number, std::memory_order_relaxed);
  for (Object* object : code->objects) remember_for_marking(object);
}

void remember_slot(HeapSlot* slot) noexcept { java_barrier.remember_slot(slot); }

void before_loading_referent(Object* holder) noexcept {
  if (holder->klass()->shape == Shape::reference) load_referent(holder);
}

void before_peeking_at_referent(Object* reference) noexcept { peek_at_referent(reference); }

int32_t is_subtype(const Class* candidate, const Class* wanted) noexcept {
  return candidate->is_subtype_of(wanted) ? 1 : 0;
}

}  // namespace fermata::vm::jit
