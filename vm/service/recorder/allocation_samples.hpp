// The events of allocations that do not fit into their thread's buffer.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::recorder {

// As a recording begins and ends. The calls alternate.
void listen_to_allocations(bool listens);

// For Events::allocated_slowly.
void record_allocation(JavaThread& thread, Ref object, size_t size, size_t buffer_size);

}  // namespace fermata::vm::recorder
