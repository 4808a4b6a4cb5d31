// The events of allocations that do not fit into their thread's buffer.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::recorder {

// After a recording has begun or ended, or an event has been enabled or disabled.
void review_allocation_settings();

// For Events::allocated_slowly.
void record_allocation(JavaThread& thread, Ref object, size_t size, size_t buffer_size);

}  // namespace fermata::vm::recorder
