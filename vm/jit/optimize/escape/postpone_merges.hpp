// Keeps ways apart for a little longer, so that an object which escapes on one need not be made on the
// others:
//
//     if (rare) log(point);              if (rare) { log(point); sum += point.x; }
//     sum += point.x;             =>     else sum += point.x;
#pragma once

#include "jit/optimize/escape/live_values.hpp"

namespace fermata::vm::jit {

// A merge for whose sake objects have been materialized, and their names there.
struct CostlyMerge {
  Block* block;
  std::vector<Node*> names;
};

// Where those objects end within the first few nodes of the merge, moves these nodes into each predecessor.
// The merges are in order. True if it has changed the graph, which outdates `live_values`.
bool postpone_merges(Graph& graph, std::vector<CostlyMerge> merges, LiveValues& live_values);

}  // namespace fermata::vm::jit
