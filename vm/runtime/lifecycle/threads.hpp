// The life of Java threads: attaching, starting, ending, and the end of the VM.
#pragma once

#include <string_view>

#include "threads/thread_registry.hpp"

namespace fermata::vm {

// Makes the java.lang.Thread of a thread that attach_current_thread has attached. A null group is "main"; a
// null name is "Thread-N".
void create_thread_object(JavaThread& thread, Handle group, const char* name, bool daemon);
// Reports a pending exception as uncaught, releases monitors, wakes joiners and gives up the record.
void detach_current_thread(JavaThread& thread);

// Thread.start. Throws OutOfMemoryError if the system has no thread to give.
void start_thread(JavaThread& thread, Handle object);
// The same, with `body` instead of Thread.run.
void launch_thread(JavaThread& thread, Handle object, void (*body)(JavaThread&));
// A daemon in the system group that runs `body` instead of Thread.run.
void start_service_thread(JavaThread& thread, std::string_view name, void (*body)(JavaThread&));

// At start-up: the "system" and "main" groups, and the main thread's object.
void create_initial_thread(JavaThread& thread);

Ref system_thread_group();

// The live threads, as a Thread[].
Ref live_thread_objects(JavaThread& thread);

}  // namespace fermata::vm
