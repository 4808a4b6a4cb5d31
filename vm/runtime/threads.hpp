// The life of Java threads: attaching, starting, ending, and the end of the VM.
#pragma once

#include <string_view>

#include "runtime/handles.hpp"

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
  // Pairs with the stores in threads.cpp with which a thread starts and ends.
  return object != nullptr ? thread_fields::record.atomic(object).load() : nullptr;
}

// Gives the calling thread a record, in the running state but with no java.lang.Thread. Null without memory.
JavaThread* attach_current_thread(size_t java_stack_size);
// Makes the java.lang.Thread of such a thread. A null group is "main"; a null name is "Thread-N".
void create_thread_object(JavaThread& thread, Handle group, const char* name, bool daemon);
// Reports a pending exception as uncaught, releases monitors, wakes joiners and gives up the record.
void detach_current_thread(JavaThread& thread);

// Thread.start. Throws OutOfMemoryError if the system has no thread to give.
void start_thread(JavaThread& thread, Handle object);
// A daemon in the system group that runs `body` instead of Thread.run.
void start_service_thread(JavaThread& thread, std::string_view name, void (*body)(JavaThread&));

// The name that the kernel shows.
void name_current_thread(const std::string& name);

// At start-up: the "system" and "main" groups, and the main thread's object.
void create_initial_thread(JavaThread& thread);

// The live threads, as a Thread[].
Ref live_thread_objects(JavaThread& thread);

struct ThreadCounts {
  int32_t live = 0, daemons = 0, peak = 0;
  int64_t started = 0;
};
ThreadCounts thread_counts();
void reset_peak_thread_count();

// Until the caller is the last thread that is no daemon.
void await_other_non_daemon_threads(JavaThread& thread);

}  // namespace fermata::vm
