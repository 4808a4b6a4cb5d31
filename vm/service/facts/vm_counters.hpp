// The VM's performance counters, under the names that jps and jstat look for.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// Once the class library has started, and tools may attach.
void publish_counters(JavaThread& thread);
// Brings them up to date. Stops nobody.
void sample_counters(JavaThread& thread);

}  // namespace fermata::vm::service
