// Slides the old generation's small objects together, so that its holes become free regions.
#pragma once

#include "heap/spaces/spaces.hpp"
#include "heap/trace/roots.hpp"

namespace fermata::vm {

// During a stop, right after a full collection. It needs no free region. It leaves alone the regions that
// hold a pinned object, and those with so few holes that moving them would gain little: a sixteenth, or if
// `is_tight`, next to nothing.
void compact(Spaces& spaces, Roots& roots, bool is_tight);

}  // namespace fermata::vm
