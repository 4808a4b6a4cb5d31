// The heap in the HPROF 1.0.2 format.
#pragma once

#include "service/heap_inspection/dump_file.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// During a stop: every reachable object, its class, the roots and the threads' stacks.
// `exhausted` is the thread that has run out of memory, or null. Returns warnings.
std::vector<std::string> write_hprof(DumpFile& file, const JavaThread* exhausted);

}  // namespace fermata::vm::service
