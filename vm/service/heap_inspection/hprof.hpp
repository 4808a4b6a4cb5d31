// The heap in the HPROF 1.0.2 format.
#pragma once

#include <memory_resource>

#include "service/heap_inspection/dump_file.hpp"
#include "service/heap_inspection/heap_snapshot.hpp"

namespace fermata::vm::service {

// Under the rules of a ProcessCopy: every reachable object, its class, the roots and the threads' stacks.
// Adds a line to `warnings` for each.
void write_hprof(DumpFile& file, const HeapSnapshot& snapshot, std::pmr::string& warnings);

}  // namespace fermata::vm::service
