// Lays pauses, stalls and the heap out along the time that the log covers, in a fixed number of slices.
//
// Slices double in width as the log grows. Each keeps its extremes, so no spike is averaged away.
#pragma once

#include <vector>

#include "model/facts.hpp"

namespace fermata::report {

struct NumberedStop {
  Stop stop;
  int64_t number = 0;  // Its place among its JVM's stops, from 1.
};

class Timeline {
 public:
  static constexpr size_t max_slices = 512;

  struct Slice {
    int64_t count = 0;  // Of the stops that end in it.
    Nanos paused = 0;   // A long pause adds to each slice that it covers.
    bool restarts = false;
    // The most in use before a collection, the least after one, and the largest capacity.
    SizeChange heap;
    Bytes live = unknown;
    NumberedStop longest;
    int64_t stall_count = 0;
    Stall longest_stall;
  };

  void add(const Stop& stop, int64_t number);
  void add(const Stall& stall);
  void add(const Collection& collection, Bytes live);

  const std::vector<Slice>& slices() const { return slices_; }
  Nanos slice_width() const { return Nanos{1} << width_bits_; }
  // Where on the events' axis the first slice begins.
  Nanos origin() const { return first_index_ << width_bits_; }

  int64_t runs() const { return last_run_ + 1; }
  // Of the first and the last event that have a time. `last_at` is the latter's place on the axis.
  const Timestamp& first_time() const { return first_time_; }
  const Timestamp& last_time() const { return last_time_; }
  Nanos last_at() const { return last_at_; }

 private:
  Slice& slice_at(Nanos at) {
    const auto index = static_cast<size_t>((at >> width_bits_) - first_index_);
    return index < slices_.size() ? slices_[index] : extend_to(at);
  }
  Slice& slice_of(Moment moment, const Timestamp& time);
  Slice& extend_to(Nanos at);
  void widen();

  std::vector<Slice> slices_;
  int width_bits_ = 20;
  int64_t first_index_ = 0;
  int32_t last_run_ = -1;
  Timestamp first_time_, last_time_;
  Nanos first_at_ = INT64_MAX, last_at_ = 0;
};

}  // namespace fermata::report
