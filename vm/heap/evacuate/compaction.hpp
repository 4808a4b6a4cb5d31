// Packs the old generation's small objects into fewer blocks.
#pragma once

#include "heap/spaces/spaces.hpp"
#include "heap/trace/roots.hpp"

namespace fermata::vm {

// During a stop, when all is swept and nothing but pinned arrays is young.
void compact(Spaces& spaces, Roots& roots);

}  // namespace fermata::vm
