// The heap in the HPROF 1.0.2 format.
#pragma once

#include "service/heap_inspection/dump_file.hpp"

namespace fermata::vm::service {

// During a stop: every reachable object, its class, the roots and the threads' stacks.
void write_hprof(DumpFile& file);

}  // namespace fermata::vm::service
