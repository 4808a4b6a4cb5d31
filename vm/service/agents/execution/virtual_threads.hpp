// Agents' view of virtual threads: their start and end, and suspending them.
//
// Nothing lists the unmounted ones. So a suspension is a note of the thread's id, at which each mount looks,
// and only a thread that is mounted at the time has its carrier held.
//
// To agents the two are separate threads. So a carrier that is suspended during a turn goes on to its end.
#pragma once

#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {

// Fills in the hooks of threads/events.hpp.
void add_virtual_thread_hooks();

// For ThreadSettings. Virtual threads pay nothing for agents until one has asked about them.
int64_t id_of_live_thread(JavaThread& thread, jthread reference);

// These take a java.lang.Thread of either kind. The last two are as suspend_thread and resume_thread.
bool is_suspended(Ref target);
bool suspend(JavaThread& thread, Handle target);
bool resume(JavaThread& thread, Handle target);

}  // namespace fermata::vm::jvmti
