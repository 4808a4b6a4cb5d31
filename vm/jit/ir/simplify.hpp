// Constant folding and algebraic identities, one node at a time.
#pragma once

#include <optional>

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

// Returns an existing node with the same value, or `node` itself, which it may have put in a simpler form.
Node* simplify(Graph& graph, Node* node);

// The same, and a node that stays goes before the block's end.
Node* insert_simplified(Graph& graph, Block* block, Node* node);

// What a load of a field gives if the object is a box, which has only one. Otherwise null.
Node* number_in_box(Node* object, Kind kind);

// The outcome of a test, guard or branch, if it is certain.
std::optional<bool> decide(const Node& node);

// Turns the block's branch into a jump. The graph must then be analyzed again.
void fold_branch(Block* block, bool holds);

// Makes a test, guard or branch ask the opposite.
void invert(Node& node);

// Records in a guard's result what its condition shows.
void learn_from_condition(Node& guard);

}  // namespace fermata::vm::jit
