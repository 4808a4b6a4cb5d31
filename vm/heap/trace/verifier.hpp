// -XX:+VerifyHeap. Each is for a stop in which no allocation buffer is open, and ends the process if it finds
// a fault.
#pragma once

#include "heap/spaces/spaces.hpp"
#include "heap/trace/roots.hpp"

namespace fermata::vm {

// Looks for a reference that leads to no object, and for an old-to-young one that is not remembered.
void verify_heap(Spaces& spaces, Roots& roots);

// At the end of marking: looks for a live object or class that has no mark.
void verify_marks(Spaces& spaces, Roots& roots);

}  // namespace fermata::vm
