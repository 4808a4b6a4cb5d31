// The young collection.
#pragma once

#include "heap/spaces/spaces.hpp"
#include "heap/trace/roots.hpp"

namespace fermata::vm {

struct ScavengePlan {
  uint32_t tenuring_age = 0;  // Objects that have survived this often go to the old generation.
  size_t survivor_limit = 0;  // So do those beyond this many bytes.
  size_t helpers = 0;
  size_t touching_distance = 0;  // Promoting threads take page faults this far ahead.
  bool promotes_all = false;     // Large objects too.
  bool poisons = false;          // Overwrites the space that it has emptied.
};

// During a stop, with no allocation buffer open. Copies live young objects to the other survivor space or to
// the old generation, whose large objects must be swept.
void scavenge(Spaces& spaces, Roots& roots, const ScavengePlan& plan);

}  // namespace fermata::vm
