// Stack traces, for Throwables and for thread dumps.
#pragma once

#include <vector>

#include "threads/handles.hpp"

namespace fermata::vm {

// One frame of a trace. It stays right when an agent replaces the frame's code, and does not keep that code.
struct TraceEntry {
  Method* method;  // Never an obsolete copy.
  uint32_t bci;
  // 0 in a class's first definition, which stays. A later one may be freed, so its place is looked up at
  // once: one more than the index in ClassHistory::source_files in the upper half, and the line in the lower.
  uint64_t place;

  static TraceEntry of(Method* running, uint32_t bci) {
    return running->holder->history == nullptr ? TraceEntry{running, bci, 0} : of_redefined(*running, bci);
  }

  std::string_view source_file() const;  // Empty if unknown. Lasts as long as the class.
  int32_t line_number() const;           // As Method::line_number.
  bool operator==(const TraceEntry&) const = default;

 private:
  static TraceEntry of_redefined(const Method& running, uint32_t bci);
};

// The frames of `target`, youngest first and with the hidden ones. `target` is the caller or stands still.
// Local references of `keeper` keep the classes loaded. Reaches no safepoint.
std::vector<TraceEntry> capture_stack(JavaThread& keeper, const JavaThread& target, size_t max_depth);

// Throwable.fillInStackTrace. Leaves the trace empty if the heap is full.
void fill_in_stack_trace(JavaThread& thread, Handle throwable);
// What that recorded; the Throwable keeps the classes loaded.
std::vector<TraceEntry> recorded_stack_trace(Ref throwable);
// The same from Throwable.backtrace, which may be null.
std::vector<TraceEntry> entries_of_backtrace(Ref backtrace);
// Gives `to` the trace that was recorded for `from`.
void copy_stack_trace(Ref from, Ref to);
// The method, or its obsolete copy, with the code that the youngest frame ran. Null if that frame was hidden,
// and so is not the first entry, or if the code has been freed. Good until the next safepoint.
const Method* code_that_threw(Ref throwable);

void fill_in_stack_trace_element(JavaThread& thread, Handle element, TraceEntry entry);
// A StackTraceElement[].
Ref new_stack_trace_elements(JavaThread& thread, const std::vector<TraceEntry>& entries);

}  // namespace fermata::vm
