// The thread that samples the counters and makes stops for cleanup.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// Throws StartupError.
void start_periodic_thread(JavaThread& thread);

}  // namespace fermata::vm::service
