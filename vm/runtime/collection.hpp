// Asking for garbage collection, and what the Java side of it waits for.
#pragma once

#include "heap/statistics.hpp"
#include "runtime/handles.hpp"

namespace fermata::vm {

// Collects, unless another thread has done as much since `seen` was read from heap_statistics().
void collect_garbage(JavaThread& thread, CollectionKind kind, const char* cause, const HeapStatistics& seen);

// Counts memory that only unloading frees, and collects once there is enough of it.
void note_class_metadata(JavaThread& thread, size_t bytes);

// For the Reference Handler thread.
Ref take_pending_references();
bool has_pending_references();
void await_pending_references(JavaThread& thread);

}  // namespace fermata::vm
