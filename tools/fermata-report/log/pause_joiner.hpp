// Counts a pause once when both the collector and a safepoint line report it.
//
// The safepoint's line is kept, since it includes the wait for threads, and takes the pause's name if it has
// none. A pause waits here until it is clear whether such a line exists.
#pragma once

#include <array>
#include <vector>

#include "log/table_merger.hpp"
#include "model/facts.hpp"

namespace fermata::report {

class PauseJoiner {
 public:
  PauseJoiner(TableMerger& merger, const LogFacts& log, JvmFacts& jvm)
      : merger_(merger), log_(log), jvm_(jvm) {}

  // The caller fills it in.
  Stop& add_pause();
  // Call it before the stop goes to the merger. Returns the name of the longest pause within the stop.
  uint16_t take_pauses_within(const Stop& stop);
  void finish() { release(held_.size(), nullptr); }

 private:
  void take_pauses_of_row(const Stop& row);
  bool is_in_earlier_stop(const Stop& pause) const;
  void release(size_t count, const Stop* next_stop);

  struct Recent {
    Nanos total = unknown;
    Moment moment;
  };

  TableMerger& merger_;
  const LogFacts& log_;
  JvmFacts& jvm_;
  std::vector<Stop> held_;
  std::array<Recent, 16> recent_stops_{};
  size_t stops_seen_ = 0;
  int32_t run_of_last_stop_ = -1;
  bool is_recorded_ = false;
};

}  // namespace fermata::report
