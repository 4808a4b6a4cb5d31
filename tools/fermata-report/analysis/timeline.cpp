// Measures the time between stops by the best clock that the log has, and notices restarts.
#include "analysis/timeline.hpp"

#include <algorithm>

namespace fermata::report {
namespace {

// Times are held below this, so that sums of damaged timestamps cannot overflow.
constexpr Nanos longest_span = INT64_MAX / 4;
// Timestamps are rounded, so a clock may seem to step back by this much within one run.
constexpr Nanos rounding = 3 * millisecond;

}  // namespace

Nanos Timeline::interval_before(const Stop& stop, bool& restarts) const {
  const Nanos stated =
      stop.since_last == unknown ? unknown : std::min(stop.since_last, longest_span) + stop.total;
  const Nanos uptime = stop.uptime_at_end();
  Nanos measured = 0;
  if (uptime != unknown && previous_.uptime != unknown) {
    measured = uptime - previous_.uptime;
    restarts = measured < -rounding - uptime_error_of_table(previous_.uptime);
  } else if (stop.time.wall != unknown && previous_.wall != unknown) {
    measured = stop.time.wall - previous_.wall;
    // The wall clock runs on while no JVM does, but the JVM's own account then falls far short of it.
    restarts = measured < -second || (stated != unknown && measured / 2 > stated + second);
  } else {
    return stated;
  }
  return restarts ? stated : std::clamp<Nanos>(measured, 0, longest_span);
}

Nanos Timeline::add(const Stop& stop, int64_t number) {
  bool restarts = false;
  const Nanos interval = interval_before(stop, restarts);
  if (runs_ == 0) first_time_ = stop.time;
  if (runs_ == 0 || restarts) ++runs_;
  previous_ = stop.time;
  previous_.uptime = stop.uptime_at_end();
  if (interval == unknown) {
    ++untimed_count_;
  } else {
    ++timed_count_;
    timed_pauses_ += static_cast<double>(stop.total);
    elapsed_ = std::min(elapsed_ + interval, longest_span);
  }

  position_ = std::min(position_ + (interval == unknown ? millisecond : interval), longest_span);
  while (static_cast<size_t>(position_ >> width_bits_) >= max_slices) widen();
  const auto index = static_cast<size_t>(position_ >> width_bits_);
  if (index >= slices_.size()) slices_.resize(index + 1);
  Slice& slice = slices_[index];
  if (slice.count == 0 || stop.total > slice.longest.stop.total) slice.longest = {stop, number};
  ++slice.count;
  slice.paused = std::min(slice.paused + stop.total, longest_span);
  slice.restarts |= restarts;
  return interval;
}

void Timeline::widen() {
  std::vector<Slice> wider((slices_.size() + 1) / 2);
  for (size_t index = 0; index < slices_.size(); ++index) {
    const Slice& half = slices_[index];
    Slice& whole = wider[index / 2];
    if (whole.count == 0 || half.longest.stop.total > whole.longest.stop.total) whole.longest = half.longest;
    whole.count += half.count;
    whole.paused = std::min(whole.paused + half.paused, longest_span);
    whole.restarts |= half.restarts;
  }
  slices_ = std::move(wider);
  ++width_bits_;
}

double Timeline::paused_share() const {
  return elapsed_ > 0 ? std::min(1.0, timed_pauses_ / static_cast<double>(elapsed_)) : 0;
}

}  // namespace fermata::report
