// What compiled code calls with its registers preserved.
#pragma once

#include "frames/compiled_code.hpp"

namespace fermata::vm::jit {

// May reach a safepoint and throw. The arguments are no roots, and Java calls overwrite them. A frame that is
// deoptimized meanwhile drops the result, and the interpreter starts over from the site's state.
using RuntimeFunction = Slot (*)(JavaThread&, const Slot* arguments);

Slot allocate_object(JavaThread& thread, const Slot* class_alone);
Slot allocate_array(JavaThread& thread, const Slot* class_and_length);
Slot allocate_multi_array(JavaThread& thread, const Slot* class_dimensions_and_lengths);
Slot lock_object(JavaThread& thread, const Slot* object_alone);
Slot stop_at_poll(JavaThread& thread, const Slot* nothing);
Slot report_hot_code(JavaThread& thread, const Slot* nothing);
Slot float_remainder(JavaThread& thread, const Slot* operands);
Slot double_remainder(JavaThread& thread, const Slot* operands);

struct SlowPathOutcome {
  Slot result;
  bool must_leave;
};
SlowPathOutcome run_slow_path(JavaThread& thread, RuntimeFunction function) noexcept;

// These reach no safepoint.

// The code's weak slots may hold objects that the marker would otherwise miss.
void scan_code_objects(CompiledMethod* code) noexcept;
// The barrier's calls. The last two do all of it but the load, and the first of them takes any object.
void remember_slot(HeapSlot* slot) noexcept;
void before_loading_referent(Object* holder) noexcept;
void before_peeking_at_referent(Object* reference) noexcept;
int32_t is_subtype(const Class* candidate, const Class* wanted) noexcept;  // 1 or 0.

}  // namespace fermata::vm::jit
