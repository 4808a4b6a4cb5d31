// The passes, in the order in which they first run. Each is in the file of its name, and leaves the graph
// analyzed.
#pragma once

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {

// Replaces each phi whose inputs are all one value, or the phi itself.
void simplify_phis(Graph& graph);

// Where a block begins with a branch or guard on a phi, sends the predecessors that bring a constant or a
// test straight to its outcome.
void thread_jumps(Graph& graph);

// Makes one guard of two that bound an int from both sides. It must precede number_values, after which either
// may be a proof.
void merge_range_checks(Graph& graph);

// Drops what a dominating node has already computed, loaded, stored or checked, and folds branches.
void number_values(Graph& graph);

// Replaces objects by their fields, and drops their locks, for as long as no other code can see them. States
// keep what it takes to make them after all. True if it has removed or moved any, which may let more go after
// another number_values.
bool remove_allocations(Graph& graph);

// Drops the nodes that only remove_allocations needs.
void drop_resume_points(Graph& graph);

// Drops each branch whose two ways meet again without having done anything.
void drop_idle_branches(Graph& graph);

// Moves what is the same in every round of a loop, checks included, in front of the loop.
void hoist_invariants(Graph& graph);

// Checks the range of a counted loop's indices once, and polls only after each strip of rounds. With a
// profile it also vectorizes or unrolls, through vectorize.hpp and unroll.hpp.
void optimize_counted_loops(Graph& graph);

// Turns division by a constant into multiplication.
void reduce_division(Graph& graph);

// Drops a store to a field that is stored again just after the next access to a buffer.
void drop_overwritten_stores(Graph& graph);

// Makes the users of each guard, refinement and box use the plain value, so that it needs only one register.
// Nothing then ties a node to its check, so no later pass may move one.
void drop_guard_results(Graph& graph);

// Drops the nodes that have no effect and whose results nothing needs.
void remove_dead_code(Graph& graph);

// Turns a branch that often goes either way, and only chooses between cheap values, into selects.
void select_values(Graph& graph);

// The aliases, as bits, that must be loaded again after a node or loop: because it writes them, or because
// its memory order makes the writes of other threads visible. No pass moves a store, or any access to a later
// place. So this is all that it takes to obey the orders.
uint64_t clobbered_by(const Node& node);
uint64_t clobbered_by(const Loop& loop);

// Whether the block runs in every complete round of the loop.
inline bool runs_every_round(const Block* block, const Loop& loop) { return block->dominates(loop.latch()); }

}  // namespace fermata::vm::jit
