// What a crash report says of the VM, the process and the machine, whatever the fault. VM.info says the same.
#pragma once

#include "heap/statistics.hpp"
#include "service/crash/writer.hpp"

namespace fermata::vm::service {

// The time, the process and the VM's build.
void write_identity(const CrashWriter& out);
// From the heap's summary to the memory map.
void write_surroundings(const CrashWriter& out, FunctionRef<HeapStatistics()> measure_heap);

}  // namespace fermata::vm::service
