// Places one JVM's events on an axis, by the best clock that each has, and notices restarts.
#pragma once

#include "model/stop.hpp"

namespace fermata::report {

class Clock {
 public:
  // `since_last` is how long the program ran before, if the log says. Then it is `duration` later.
  // `opens_run` says that this is a JVM's first event, whatever the clocks show.
  Moment place(const Timestamp& end, Nanos duration, Nanos since_last = unknown, bool opens_run = false) {
    const Nanos step = end.uptime - last_uptime_.reading;
    if (is_running_ && last_uptime_.reading != unknown && step >= 0 && step < day && !expects_restart_ &&
        end.wall >= last_wall_.reading && last_uptime_.at < longest_axis) [[likely]]
      return arrive(last_uptime_.at + step, end, duration);
    return place_slowly(end, duration, since_last, opens_run);
  }

  // The log says that a JVM has just started.
  void expect_restart() { expects_restart_ = is_running_; }
  // The next event may be any other JVM's.
  void begin_file() { begins_file_ = true; }

  int64_t steps_back() const { return steps_back_; }
  int64_t jumps_into_a_run() const { return jumps_into_a_run_; }

 private:
  // Sums of damaged timestamps cannot overflow below this.
  static constexpr Nanos longest_axis = INT64_MAX / 2;

  struct Reading {
    Nanos reading = unknown;
    Nanos at = 0;
  };

  Moment place_slowly(const Timestamp& end, Nanos duration, Nanos since_last, bool opens_run);
  Moment restart(const Timestamp& end, Nanos duration, Nanos stated);

  Moment arrive(Nanos at, const Timestamp& end, Nanos duration) {
    now_.at = at;
    if (end.uptime != unknown) last_uptime_ = {end.uptime, at};
    if (end.wall != unknown) last_wall_ = {end.wall, at};
    last_duration_ = duration;
    begins_file_ = false;
    return now_;
  }

  Moment now_;
  Reading last_uptime_, last_wall_;
  Nanos last_duration_ = 0;
  bool is_running_ = false, expects_restart_ = false, begins_file_ = false;
  int64_t steps_back_ = 0, jumps_into_a_run_ = 0;
};

}  // namespace fermata::report
