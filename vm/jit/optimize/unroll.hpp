// Unrolling of a counted loop. optimize_counted_loops calls this for a loop that it has not vectorized.
#pragma once

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

// An innermost loop without a poll, whose header does nothing but test `counter` against `limit`. The counter
// does not overflow.
struct Counting {
  const Loop& loop;
  Node *counter, *limit;
  Condition condition;  // Under which the loop goes on.
  int64_t step;
};

// So that the distances between rounds fit in an address.
constexpr int64_t longest_unrolled_step = 1024;

// How many rounds are worth doing at a time. 1 if the loop should stay as it is.
size_t choose_unrolling(const Loop& loop, float rounds_per_entry);

// Puts a second loop in front, which does that many rounds for each test. The first keeps the last few
// rounds, and every way out. Leaves the control flow to be analyzed.
void unroll(Graph& graph, const Counting& counting, size_t rounds);

}  // namespace fermata::vm::jit
