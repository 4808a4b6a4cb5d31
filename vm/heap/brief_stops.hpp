// Decides when nurseries are far smaller than the budget allows, so that their stops take tens of
// microseconds.
//
// That is worth it for a program which allocates slowly enough for the stops to stay rare, and whose
// survivors are there to last. Objects that are merely in use at the moment survive a nursery of any size,
// and more collections would only tenure more of them. A nursery of the full size tells the two apart:
// lasting survivors are spread all over it, and the others lie in its newest regions.
#pragma once

#include "heap/evacuate/scavenger.hpp"

namespace fermata::vm {

class BriefStops {
 public:
  // Of the next nursery; 0 if it is to have the full size.
  size_t regions() const { return left_in_row_ != 0 ? regions_ : 0; }

  // For a nursery that was filled in that time. Returns ScavengePlan::newest_regions.
  size_t plan(size_t nursery_bytes, int64_t filling_nanoseconds, size_t full_size);
  void note(const ScavengeOutcome& outcome, size_t full_size);

 private:
  size_t regions_ = 0;  // That a brief nursery would have now; 0 if that is no gain.
  // Brief nurseries before one of the full size is tried again: in all, and from now on.
  size_t row_ = 0, left_in_row_ = 0;
  // Of the last evacuation. Before the first, no nursery is brief.
  size_t bytes_within_brief_work_ = SIZE_MAX, root_work_ = 0;
};

}  // namespace fermata::vm
