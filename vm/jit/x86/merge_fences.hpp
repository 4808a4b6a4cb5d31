// A volatile store needs a fence before the next volatile load, but not one of its own.
#pragma once

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

// Makes a sequential store a releasing one if, on every way from it, a locked instruction comes before any
// ordered load. That is right only on x86, and only while no later pass moves or drops an ordered node. A
// lock or unlock that serves in this way becomes `sequential`.
void merge_fences(Graph& graph);

}  // namespace fermata::vm::jit
