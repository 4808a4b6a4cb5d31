// Calls from Java into C code that is not the VM's, and that may do anything to its thread.
#pragma once

#include <cxxabi.h>

#include "platform/float_mode.hpp"
#include "threads/java_thread.hpp"
#include "threads/states.hpp"

namespace fermata::vm {

// In the handler that has caught pthread_exit or a cancellation. Compiled frames cannot be unwound, so all of
// the VM's frames are abandoned, and the thread ends like any other that exits while attached.
[[noreturn]] void exit_without_frames(JavaThread& thread);

// C code may leave anything in the upper bits of a narrow value, and takes any byte but 0 for true.
inline Slot primitive_from_c(Type type, Slot raw) {
  if (type == Type::integer) return Slot::of(raw.as<int32_t>());
  if (type == Type::long_integer || type == Type::nothing) return raw;
  if (type == Type::boolean) return Slot::of(raw.as<uint8_t>() != 0);
  return with_primitive_type(type, [&]<typename T>(T) { return Slot::of(raw.as<T>()); });
}

// Runs `call` in the native state.
template <typename Call>
[[gnu::always_inline]] inline auto call_foreign_code(JavaThread& thread, Call call) {
  const ScopeExit repair([] { repair_float_mode(); });
  const NativeScope native(thread);
  try {
    return call();
  } catch (abi::__forced_unwind&) {
    exit_without_frames(thread);
  }
}

}  // namespace fermata::vm
