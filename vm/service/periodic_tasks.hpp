// The thread that samples the counters, makes stops for cleanup, and returns memory to the system.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// Throws StartupError.
void start_periodic_thread(JavaThread& thread);

}  // namespace fermata::vm::service
