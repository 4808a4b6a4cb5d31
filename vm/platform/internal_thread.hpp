// Starting threads of the system: any, and those for work of the VM's own, such as compiling and marking.
#pragma once

#include <functional>

namespace fermata::vm {

// pthread_create, for a thread that nobody joins. False if the system has no thread to give.
[[nodiscard]] bool start_detached_thread(size_t stack_size, void* (*routine)(void*), void* argument);

// Runs `body` on a detached thread whose stack does not depend on `ulimit -s`, nor its floating-point mode on
// the caller's. False if the system has no thread to give.
[[nodiscard]] bool start_internal_thread(std::function<void()> body);

}  // namespace fermata::vm
