// The references that the VM holds outside the heap and outside threads. A root may be null.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

// All are called during a stop. A full collection pays for every root here, a young one only for the new
// ones, and a cycle for those that CycleRoots leaves. A cell (see new_cell) costs them nothing, and keeps its
// object as long as its class.

void visit_global_roots(RootVisitor visit);
void visit_young_global_roots(RootVisitor visit);
// `update` sets the root of a dead object to null. Roots that can only be old need `include_old`. Whoever
// reads a weak root and lets the program have the object passes it through keep_alive.
void update_weak_roots(RootVisitor update, bool include_old);

// The groups whose is_marked is false are about to be destroyed.
void forget_dead_classes_everywhere();

}  // namespace fermata::vm
