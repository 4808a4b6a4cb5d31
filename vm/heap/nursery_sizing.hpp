// Sizes each nursery so that what survives it can be copied within a young collection's budget.
#pragma once

#include "heap/brief_stops.hpp"
#include "heap/settings.hpp"

namespace fermata::vm {

class NurserySizing {
 public:
  explicit NurserySizing(const HeapSettings& settings);

  size_t size() const { return brief_.regions() != 0 ? brief_.regions() * Region::size : size_; }
  size_t least_size() const { return least_size_; }
  size_t most_size() const { return most_size_; }
  size_t most_deep_frames() const;

  // `wants_regions` says that the old generation has few holes to fill, and much room to grow.
  ScavengePlan plan(size_t nursery_bytes, int64_t filling_nanoseconds, bool wants_regions);
  void note(const ScavengeOutcome& outcome);

 private:
  size_t work_within_goal() const;
  size_t target_work() const;

  const HeapSettings& settings_;
  const size_t least_size_, most_size_;
  size_t size_;  // The full size: that which the budget allows.
  BriefStops brief_;
  bool wants_regions_ = false;
  size_t last_work_ = 0, root_work_ = 0;  // Of the last evacuation.
  // Nurseries to tenure in place before evacuation is tried again: in all, and from now on.
  size_t untried_row_ = 0, untried_left_ = 0;
};

}  // namespace fermata::vm
