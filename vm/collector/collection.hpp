// Asking for garbage collection, and what the Java side of it waits for.
#pragma once

#include "heap/statistics.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

// Collects, unless another thread has done as much since `seen` was read from the heap's statistics.
void collect_garbage(JavaThread& thread, CollectionKind kind, const char* cause, const HeapStatistics& seen);

// System.gc, as the options say.
void collect_on_request(JavaThread& thread, const char* cause);

// Has a cycle look for classes to unload, if enough metadata has come since the last marking.
void unload_classes_if_due(JavaThread& thread);

// Runs `operation` in a stop, with every instance of the class, and perhaps some dead ones. Most of the
// search is done before that stop. The handles are local references of `thread`.
void stop_with_instances_of(JavaThread& thread, const char* name, const Class* klass,
                            FunctionRef<void(std::span<const Handle>)> operation);

// For the Reference Handler thread.
Ref take_pending_references();
bool has_pending_references();
void await_pending_references(JavaThread& thread);

// For the concurrent cycle. During a stop: the next number for the log's "GC(n)".
int64_t next_collection_number();
// After a stop that may have cleared references, and if `has_marked`, unloaded classes.
class RuntimeRoots;
void report_clearing(JavaThread& thread, RuntimeRoots& roots, bool has_marked);

}  // namespace fermata::vm
