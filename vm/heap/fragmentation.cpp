#include "heap/fragmentation.hpp"

namespace fermata::vm {

bool Fragmentation::is_short_of_regions() const {
  return free_bytes() < std::min(free_after_cycle_ / 2, spaces_.max_size / 4) &&
         waste() > std::max(free_bytes(), spaces_.max_size / 16);
}

DefragmentationGoal Fragmentation::goal(bool gives_memory_back) const {
  constexpr size_t least_worth_giving_back = 8 * mib, nearly_full = Region::size / 8 * 7;
  const size_t free = free_bytes(), room = free + waste();
  const size_t unusable = waste() - std::min(waste(), spaces_.regions.hole_bytes());
  // A stalled thread needs room for its object, and the program for a few nurseries.
  const size_t needed = largest_stalled_ != 0 ? largest_stalled_ + spaces_.max_size / 32 : 0;
  if (free < needed || (was_short_of_regions_ && free < room / 2))
    return {std::max(needed, room / 4 * 3) - free, nearly_full};
  if (unusable > std::max(room / 4, spaces_.max_size / 32)) return {unusable, nearly_full};
  if (gives_memory_back && waste() > std::max(least_worth_giving_back, spaces_.regions.old_bytes() / 4))
    return {waste(), Region::size / 2};
  return {};
}

void Fragmentation::note_cycle_ended() {
  free_after_cycle_ = free_bytes();
  was_short_of_regions_ = false;
  largest_stalled_ = 0;
}

}  // namespace fermata::vm
