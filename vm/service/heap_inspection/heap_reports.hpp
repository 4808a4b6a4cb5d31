// What tools ask about the heap. Each of these returns the text for the user.
#pragma once

#include <string>

#include "service/heap_inspection/inspection.hpp"

namespace fermata::vm::service {

// Instances and bytes by class, in the format of jmap -histo. Collecting first clears weak references.
std::string class_histogram(JavaThread& thread, bool collects_first,
                            InspectionManner manner = InspectionManner::beside_program);

std::string describe_heap();

struct DumpRequest {
  std::string path;
  bool collects_first = true, overwrites = false;
  int gzip_level = 0;
  InspectionManner manner = InspectionManner::beside_program;
  bool follows_exhaustion = false;  // Of the thread that dumps.
};

struct DumpOutcome {
  bool succeeded;
  std::string message;  // Without a final newline.
};

DumpOutcome dump_heap(JavaThread& thread, const DumpRequest& request);
// With the line that announces it.
std::string dump_heap_and_report(JavaThread& thread, const DumpRequest& request);

// For the VM's exit, which would cut it short: waits for the dump in progress, if there is one.
void await_heap_dump(JavaThread& thread);

// -XX:+HeapDumpOnOutOfMemoryError, which dumps once. Other threads that run out meanwhile wait here.
void dump_heap_after_exhaustion(JavaThread& thread, std::string_view message);
// -XX:+HeapDumpBeforeFullGC and -XX:+HeapDumpAfterFullGC.
void dump_heap_around_full_collection(JavaThread& thread, bool has_collected);

}  // namespace fermata::vm::service
