// The heap of the running program.
#pragma once

#include "heap/heap.hpp"

namespace fermata::vm {

// Null until create_java_heap. It is never destroyed, because daemon threads run on during exit().
inline constinit Heap* java_heap = nullptr;

// Makes it as `options` says, behind java_barrier. Throws StartupError.
void create_java_heap();

}  // namespace fermata::vm
