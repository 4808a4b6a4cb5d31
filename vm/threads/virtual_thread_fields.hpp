// The fields of java.lang.VirtualThread that the VM reads and writes.
#pragma once

#include "references/known_field.hpp"

namespace fermata::vm {

// Some of the states. Those for monitors exist only where Release::virtual_threads_own_monitors.
enum class VirtualThreadState : int32_t {
  started = 1,
  running = 2,
  parked = 4,
  timed_parked = 7,
  // The VM sets the first of each pair and unmounts the thread. The JDK then moves on to the second.
  blocking = 12,
  blocked = 13,
  beginning_to_wait = 15,
  waiting = 16,
  beginning_timed_wait = 17,
  in_timed_wait = 18,

  terminated = 99,
};

namespace virtual_thread_fields {
constexpr const char* holder = "java/lang/VirtualThread";
inline constinit KnownField<VirtualThreadState> state{holder, "state"};
inline constinit KnownField<Ref> carrier{holder, "carrierThread"};  // Null unless it is mounted.
inline constinit KnownField<Ref> continuation{holder, "cont"};
inline constinit KnownField<bool> notified{holder, "notified"};
inline constinit KnownField<int64_t> timeout{holder, "timeout"};  // Of Object.wait, in milliseconds.
inline constinit KnownField<bool> is_to_be_unblocked{holder, "onWaitingList"};
}  // namespace virtual_thread_fields

}  // namespace fermata::vm
