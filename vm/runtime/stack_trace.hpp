// Stack traces, for Throwables and for thread dumps.
#pragma once

#include <vector>

#include "runtime/handles.hpp"

namespace fermata::vm {

struct TraceEntry {
  Method* method;
  uint32_t bci;
};

// The frames of `target`, youngest first and without hidden ones. `target` is the caller or stands still.
// Local references of `keeper` keep the classes loaded. Reaches no safepoint.
std::vector<TraceEntry> capture_stack(JavaThread& keeper, const JavaThread& target, size_t max_depth);

// Throwable.fillInStackTrace. Leaves the trace empty if the heap is full.
void fill_in_stack_trace(JavaThread& thread, Handle throwable);
// What that recorded; the Throwable keeps the classes loaded.
std::vector<TraceEntry> recorded_stack_trace(Ref throwable);
// Gives `to` the trace that was recorded for `from`.
void copy_stack_trace(Ref from, Ref to);
// Whether the youngest frame at the time was hidden, and so is not the first entry.
bool was_thrown_in_hidden_frame(Ref throwable);

void fill_in_stack_trace_element(JavaThread& thread, Handle element, TraceEntry entry);
// A StackTraceElement[].
Ref new_stack_trace_elements(JavaThread& thread, const std::vector<TraceEntry>& entries);

}  // namespace fermata::vm
