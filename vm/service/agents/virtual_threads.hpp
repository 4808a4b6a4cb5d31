// Agents' view of virtual threads: their start and end, and suspending them.
//
// Nothing lists the unmounted ones. So a suspension is a note of the thread's id, at which each mount looks,
// and only a thread that is mounted at the time has its carrier held.
#pragma once

#include "service/agents/environment.hpp"

namespace fermata::vm::jvmti {

// Fills in the hooks of threads/events.hpp.
void add_virtual_thread_hooks();

// Turns the hooks on for good. Virtual threads pay nothing for agents until one has called this.
void watch_virtual_threads();
// The same in the running state.
void watch_virtual_threads(JavaThread& thread);

// All the rest take a virtual thread.
bool is_virtual_thread_alive(Ref target);
bool is_virtual_thread_suspended(Ref target);
// As suspend_thread and resume_thread.
bool suspend_virtual_thread(JavaThread& thread, Handle target);
bool resume_virtual_thread(JavaThread& thread, Handle target);

}  // namespace fermata::vm::jvmti
