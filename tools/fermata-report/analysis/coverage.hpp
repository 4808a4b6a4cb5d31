// How much time a JVM's events cover, without the time between its runs.
#pragma once

#include <algorithm>

#include "model/stop.hpp"

namespace fermata::report {

class Coverage {
 public:
  // `since_last` is how long the program ran before the event, if the log says. Returns the time since the
  // event before ended, this one's duration included, or unknown.
  Nanos add(Moment moment, const Timestamp& time, Nanos duration, Nanos since_last) {
    Nanos interval = since_last == unknown ? unknown : std::min(since_last, longest_span) + duration;
    const bool opens_run = moment.run > latest_.run;
    if (!opens_run && last_had_time_ && time.is_known() && (time.is_exact() || interval == unknown))
      interval = std::max<Nanos>(0, moment.at - latest_.at);
    intervals_ += interval != unknown;
    if (opens_run && interval == unknown && time.is_known()) interval = duration;
    runs_ += opens_run;
    if (opens_run || moment.at > latest_.at || !last_had_time_)
      latest_ = {moment.at, std::max(moment.run, latest_.run)};
    last_had_time_ = time.is_known();
    if (interval == unknown) {
      ++untimed_count_;
    } else {
      ++timed_count_;
      busy_ += static_cast<double>(duration);
      elapsed_ = std::min(elapsed_ + std::min(interval, longest_span), longest_span);
    }
    return interval;
  }

  void merge(const Coverage& other) {
    elapsed_ = std::min(elapsed_ + other.elapsed_, longest_span);
    busy_ += other.busy_;
    runs_ += other.runs_;
    intervals_ += other.intervals_;
    timed_count_ += other.timed_count_;
    untimed_count_ += other.untimed_count_;
  }

  // A rate taken from the few events that have a time would mislead.
  bool is_known() const {
    return elapsed_ > 0 && intervals_ > 0 && untimed_count_ <= runs_ + timed_count_ / 100;
  }
  // These three cover the events for which the log tells how much time had passed.
  Nanos elapsed() const { return elapsed_; }
  int64_t timed_count() const { return timed_count_; }
  double busy_share() const {
    return elapsed_ > 0 ? std::min(1.0, busy_ / static_cast<double>(elapsed_)) : 0;
  }

 private:
  // Times are held below this, so that sums of damaged timestamps cannot overflow.
  static constexpr Nanos longest_span = INT64_MAX / 4;

  Moment latest_{0, -1};
  bool last_had_time_ = false;
  Nanos elapsed_ = 0;
  double busy_ = 0;
  int64_t runs_ = 0, intervals_ = 0, timed_count_ = 0, untimed_count_ = 0;
};

}  // namespace fermata::report
