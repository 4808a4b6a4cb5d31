// What JVMTI 21 has added to the header of JDK 17, against which the VM is built.
#pragma once

#include <jvmti.h>

#include <cstdint>

namespace fermata::vm::jvmti {

constexpr auto virtual_thread_start_event = static_cast<jvmtiEvent>(87),
               virtual_thread_end_event = static_cast<jvmtiEvent>(88);

constexpr auto unsupported_operation_error = static_cast<jvmtiError>(73);

// The two have the parameters of ThreadStart.
struct Callbacks : jvmtiEventCallbacks {
  jvmtiEventThreadStart virtual_thread_start, virtual_thread_end;
};
static_assert(sizeof(jvmtiEventCallbacks) ==
              (virtual_thread_start_event - JVMTI_MIN_EVENT_TYPE_VAL) * sizeof(jvmtiEventThreadStart));

// can_support_virtual_threads is the first of the bits that this header leaves unnamed.
constexpr unsigned virtual_threads_bit = 44;

inline bool supports_virtual_threads(const jvmtiCapabilities& capabilities) {
  return (reinterpret_cast<const uint8_t*>(&capabilities)[virtual_threads_bit / 8] >>
              virtual_threads_bit % 8 &
          1) != 0;
}

inline void add_capability(jvmtiCapabilities& capabilities, unsigned bit) {
  reinterpret_cast<uint8_t*>(&capabilities)[bit / 8] |= 1U << bit % 8;
}

}  // namespace fermata::vm::jvmti
