// Finds objects by following references from the roots. Unlike a walk of the heap's spaces, that never meets
// a dead object, which a concurrent collector could not allow to come back to life.
#pragma once

#include "objects/object.hpp"

namespace fermata::vm::service {

// During a stop: each object that threads, global references or static fields reach, once. Referents count.
void for_each_reachable_object(FunctionRef<void(Object*)> visit);

}  // namespace fermata::vm::service
