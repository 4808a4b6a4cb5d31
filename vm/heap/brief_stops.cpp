#include "heap/brief_stops.hpp"

#include <algorithm>

namespace fermata::vm {
namespace {

// Less would save little, since any collection takes some microseconds.
constexpr size_t brief_work = 500;
// Stops are so far apart at least, and further where scanning the roots would take a hundredth of the time.
constexpr int64_t least_nanoseconds_between = 2'000'000;
constexpr int64_t time_per_root_scan = 100;
// Brief nurseries may tenure so many times as much as full ones.
constexpr double most_tenuring_ratio = 1.5;
// The longer they have been right, the rarer are the full ones, whose stops the program feels.
constexpr size_t shortest_row = 64, longest_row = 4096;

// The heap may collect a full nursery early, so one that is over half that size counts.
bool counts_as_full(size_t bytes, size_t full_size) { return bytes > full_size / 2; }

}  // namespace

size_t BriefStops::plan(size_t nursery_bytes, int64_t filling_nanoseconds, size_t full_size) {
  const int64_t interval =
      std::max(least_nanoseconds_between,
               static_cast<int64_t>(root_work_) * nanoseconds_per_unit_of_work * time_per_root_scan);
  const size_t allocated_in_interval = nursery_bytes * interval / std::max(filling_nanoseconds, int64_t{1});
  regions_ = std::max({allocated_in_interval, bytes_within_brief_work_, Region::size}) / Region::size;
  if (counts_as_full(regions_ * Region::size, full_size)) regions_ = 0;
  return left_in_row_ == 0 && counts_as_full(nursery_bytes, full_size) ? regions_ : 0;
}

void BriefStops::note(const ScavengeOutcome& outcome, size_t full_size) {
  if (!outcome.has_evacuated || regions_ == 0) row_ = left_in_row_ = 0;
  if (!outcome.has_evacuated) return;
  bytes_within_brief_work_ = outcome.nursery_bytes * brief_work / (outcome.work + 1);
  root_work_ = outcome.root_work;
  if (left_in_row_ != 0) {
    --left_in_row_;
  } else if (regions_ != 0 && counts_as_full(outcome.nursery_bytes, full_size)) {
    const double share_of_nursery =
        static_cast<double>(regions_ * Region::size) / static_cast<double>(outcome.nursery_bytes);
    const bool are_lasting = outcome.share_of_newest <= most_tenuring_ratio * share_of_nursery;
    row_ = left_in_row_ = are_lasting ? std::clamp(2 * row_, shortest_row, longest_row) : 0;
  }
}

}  // namespace fermata::vm
