// Expands what the collector needs of compiled code into plain operations, so that the back end knows neither
// barriers nor allocation.
#pragma once

#include "jit/ir/graph.hpp"
#include "objects/heap_slot.hpp"

namespace fermata::vm::jit {

// Marks the stores into an object that has met no safepoint since it was allocated, which need no barrier.
// It runs after the last pass that may add or move a safepoint.
void find_fresh_stores(Graph& graph);

// What the expansions need to know of the heap, beyond its constants.
struct HeapFacts {
  uintptr_t page_table;  // Indexed by an address shifted right by PageTable::shift.
  ReferenceEncoding encoding;
};

// Of the running VM.
HeapFacts describe_heap();

// The last pass. Afterwards there is no new_object or new_array, and no access has a `slot`.
// `code_with_weak_slots` is the code that is being made, or null if all its objects are immortal.
void lower(Graph& graph, const HeapFacts& heap, const CompiledMethod* code_with_weak_slots);

}  // namespace fermata::vm::jit
