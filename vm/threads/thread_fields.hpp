// The fields of java.lang.Thread that the VM reads and writes.
#pragma once

#include "references/known_field.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

// Thread.threadStatus, in JVMTI's bits.
enum class ThreadStatus : int32_t {
  fresh = 0,
  terminated = 0x2,
  runnable = 0x5,
  sleeping = 0xe1,
  waiting = 0x191,
  timed_waiting = 0x1a1,
  parked = 0x291,
  timed_parked = 0x2a1,
  blocked = 0x401,
};

namespace thread_fields {
inline constinit KnownField<JavaThread*> record{"java/lang/Thread", "eetop"};  // Null unless alive.
inline constinit KnownField<ThreadStatus> status{"java/lang/Thread", "threadStatus"};
inline constinit KnownField<bool> interrupted{"java/lang/Thread", "interrupted"};
// Stopped before it was started, so it never runs.
inline constinit KnownField<bool> stillborn{"java/lang/Thread", "stillborn"};
inline constinit KnownField<Ref> group{"java/lang/Thread", "group"};  // Null once Thread.exit has run.
inline constinit KnownField<bool> daemon{"java/lang/Thread", "daemon"};
inline constinit KnownField<Ref> name{"java/lang/Thread", "name"};
inline constinit KnownField<int64_t> id{"java/lang/Thread", "tid"};
inline constinit KnownField<int32_t> priority{"java/lang/Thread", "priority"};
}  // namespace thread_fields

// Null unless the java.lang.Thread is alive. It may end at any moment, but a record is never freed.
inline JavaThread* record_of(Ref object) {
  // Pairs with the stores in runtime/lifecycle/threads.cpp with which a thread starts and ends.
  return object != nullptr ? thread_fields::record.atomic(object).load() : nullptr;
}

}  // namespace fermata::vm
