// What start-up calls to serve tools and agents, in this order. Each throws StartupError.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// First of all.
void report_crashes();
// Once there is a safepoint domain, and before the first thread attaches.
void prepare();
// Once the class library has started.
void start(JavaThread& thread);

}  // namespace fermata::vm::service
