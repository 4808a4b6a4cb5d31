// Turns the body of a counted loop into a VectorProgram, which runs most rounds. The loop itself does the
// rest.
#pragma once

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

// Elements that a loop accesses in turn: those at the counter plus `addend`.
struct Stream {
  Node *array, *addend;
  Type type;
};

struct VectorPlan {
  VectorProgram program;
  std::vector<Stream> streams;
  std::vector<Node*> invariants;
  Node* reduced_phi = nullptr;  // The program's result must be combined with its value on entry.
  // Streams in the order of their accesses, of which one is a store. They may be of the same array.
  std::vector<std::pair<size_t, size_t>> dependences;
};

// The loop's counter rises by one, and its body has no check left. `addend_of` gives the fixed amount by
// which a value exceeds the counter, or null. Empty if the body does anything that lanes cannot.
std::optional<VectorPlan> plan_vectors(Graph& graph, const Loop& loop, const Node* counter,
                                       FunctionRef<Node*(Node*)> addend_of);

// In insert_vectors.cpp.

// Computed in `block`: all bits set if the vectors give the same result as the rounds, or else 0.
Node* test_independence(Graph& graph, const VectorPlan& plan, Block* block);

// Puts   if (rounds != 0) { vector_loop; counter += rounds }   in front of the counter's loop. The rounds
// stop short of `end`, and there are none unless `independence` allows them.
void insert_vector_loop(Graph& graph, const VectorPlan& plan, Node* counter, Node* end, Node* independence);

}  // namespace fermata::vm::jit
