// Tells a restart from lines that are a little out of order, and from a clock that was set back.
#include "log/clock.hpp"

#include <algorithm>
#include <cstdlib>

namespace fermata::report {
namespace {

// Timestamps are rounded, so a clock may seem to step back by this much.
constexpr Nanos rounding = 3 * millisecond;
// Threads stamp their lines before they get to write them.
constexpr Nanos disorder = second;
constexpr Nanos longest_step = 3650 * day;

}  // namespace

Moment Clock::restart(const Timestamp& end, Nanos duration, Nanos stated) {
  ++now_.run;
  last_uptime_ = last_wall_ = {};
  expects_restart_ = false;
  return arrive(std::min(now_.at + std::max({stated, duration, millisecond}), longest_axis), end, duration);
}

Moment Clock::place_slowly(const Timestamp& end, Nanos duration, Nanos since_last, bool opens_run) {
  const Nanos stated = since_last == unknown ? unknown : std::min(since_last, longest_step) + duration;
  const auto advance = [&](Nanos from, Nanos step) {
    return arrive(std::clamp<Nanos>(from + std::min(step, longest_step), 0, longest_axis), end, duration);
  };
  if (!is_running_) {
    is_running_ = true;
    // Clocks that share this origin agree throughout the first run.
    return advance(std::min(end.uptime != unknown ? end.uptime : std::max(end.wall, stated), longest_axis),
                   0);
  }
  if (expects_restart_) return restart(end, duration, stated);

  const bool has_wall = end.wall != unknown && last_wall_.reading != unknown;
  const Nanos wall_step = has_wall ? end.wall - last_wall_.reading : 0;
  const bool wall_steps_back = wall_step < -disorder - last_duration_;
  if (end.uptime != unknown && last_uptime_.reading != unknown) {
    const Nanos step = end.uptime - last_uptime_.reading;
    const bool is_late = step >= -disorder - last_duration_ && end.uptime > last_uptime_.reading / 2;
    if (step >= -rounding - uptime_error_of_table(last_uptime_.reading) || (is_late && !begins_file_)) {
      steps_back_ += wall_steps_back;
      return advance(last_uptime_.at, step);
    }
    // Both clocks went back alike, so the JVM is the same.
    if (has_wall && std::abs(wall_step - step) < 4 * rounding && !begins_file_) {
      ++steps_back_;
      return advance(now_.at, std::max(stated, duration));
    }
    const bool is_early =
        stated != unknown ? end.uptime < stated + second : end.uptime < minute && step < -end.uptime;
    jumps_into_a_run_ += !opens_run && !is_early && !begins_file_;
    return restart(end, duration, stated);
  }
  if (has_wall && wall_steps_back) {
    if (begins_file_ || opens_run) return restart(end, duration, stated);
    ++steps_back_;
    return advance(now_.at, std::max(stated, duration));
  }
  if (has_wall) {
    // The wall clock runs on while no JVM does, but the JVM's own account then falls far short of it.
    if (stated != unknown && wall_step / 2 > stated + second) return restart(end, duration, stated);
    return advance(last_wall_.at, wall_step);
  }
  const bool has_any_clock = last_uptime_.reading != unknown || last_wall_.reading != unknown;
  return advance(now_.at, stated != unknown ? stated : has_any_clock ? 0 : std::max(duration, millisecond));
}

}  // namespace fermata::report
