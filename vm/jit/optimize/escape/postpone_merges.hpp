// Keeps ways apart for a little longer, so that an object need not be made only because of a merge:
//
//     if (rare) log(point);              if (rare) { log(point); sum += point.x; }
//     sum += point.x;             =>     else sum += point.x;
//
// The same goes for a new object that meets null or an old one. If that happens at the top of a loop, its
// first round is copied in front of it, so that it starts with a new object too.
#pragma once

#include "jit/optimize/escape/live_values.hpp"

namespace fermata::vm::jit {

// A merge for whose sake objects have been materialized, and their names there.
struct CostlyMerge {
  Block* block;
  std::vector<Node*> names;
};

// Where those objects end soon after the merge, gives each way its own copy of the code up to there. True if
// it has changed the graph, which outdates `live_values`.
bool postpone_merges(Graph& graph, std::span<const CostlyMerge> merges, LiveValues& live_values);

}  // namespace fermata::vm::jit
