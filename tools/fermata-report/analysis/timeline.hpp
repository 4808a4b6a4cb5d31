// Lays stops out along the time that the log covers, in a fixed number of slices.
//
// Slices double in width as the log grows. Each keeps its longest stop, so no spike is averaged away.
// The runs of a log that spans restarts follow each other without a gap.
#pragma once

#include <vector>

#include "log/stop.hpp"

namespace fermata::report {

struct NumberedStop {
  Stop stop;
  int64_t number = 0;  // Its place in the log, from 1.
};

class Timeline {
 public:
  static constexpr size_t max_slices = 512;

  struct Slice {
    int64_t count = 0;
    Nanos paused = 0;
    bool restarts = false;
    NumberedStop longest;
  };

  // Returns the time since the previous stop ended, this one's pause included, or unknown.
  Nanos add(const Stop& stop, int64_t number);

  const std::vector<Slice>& slices() const { return slices_; }
  Nanos slice_width() const { return Nanos{1} << width_bits_; }
  // If not, the slices give only the order of the stops.
  bool is_to_scale() const { return timed_count_ > 0 && untimed_count_ <= runs_ + timed_count_ / 100; }

  int64_t runs() const { return runs_; }
  const Timestamp& first_time() const { return first_time_; }
  const Timestamp& last_time() const { return previous_; }
  // These three cover the stops for which the log tells how much time had passed.
  Nanos elapsed() const { return elapsed_; }
  int64_t timed_count() const { return timed_count_; }
  double paused_share() const;

 private:
  Nanos interval_before(const Stop& stop, bool& restarts) const;
  void widen();

  std::vector<Slice> slices_;
  int width_bits_ = 20;
  Nanos position_ = 0;

  Timestamp first_time_;
  Timestamp previous_;
  int64_t runs_ = 0;
  Nanos elapsed_ = 0;
  double timed_pauses_ = 0;
  int64_t timed_count_ = 0;
  int64_t untimed_count_ = 0;
};

}  // namespace fermata::report
