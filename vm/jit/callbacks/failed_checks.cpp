#include "jit/callbacks/failed_checks.hpp"

#include <string>

#include "interpreter/slow_paths.hpp"
#include "runtime/invoke/throwables.hpp"

namespace fermata::vm::jit {

Slot describe_null_use(JavaThread& thread, const Slot* /*nothing*/) {
  return Slot::of(new_throwable(thread, errors::null_pointer));
}

Slot describe_zero_divisor(JavaThread& thread, const Slot* /*nothing*/) {
  return Slot::of(new_throwable(thread, errors::arithmetic, "/ by zero"));
}

Slot describe_bad_index(JavaThread& thread, const Slot* array_and_index) {
  return Slot::of(new_bad_access(thread, array_and_index->as<Object*>(), array_and_index[1].as<int32_t>()));
}

Slot describe_bad_cast(JavaThread& thread, const Slot* object_and_class) {
  return Slot::of(new_bad_cast(thread, object_and_class->as<Object*>()->klass(),
                               reinterpret_cast<Class*>(object_and_class[1].bits)));
}

Slot describe_bad_store(JavaThread& thread, const Slot* object_alone) {
  return Slot::of(new_bad_store(thread, object_alone->as<Object*>()->klass()));
}

Slot describe_negative_length(JavaThread& thread, const Slot* length_alone) {
  return Slot::of(
      new_throwable(thread, errors::negative_array_size, std::to_string(length_alone->as<int32_t>())));
}

}  // namespace fermata::vm::jit
