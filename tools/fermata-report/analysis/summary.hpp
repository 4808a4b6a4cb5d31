// Everything that is measured of one log, gathered in fixed memory.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/distribution.hpp"
#include "analysis/timeline.hpp"
#include "log/read_log.hpp"

namespace fermata::report {

struct PauseTimes {
  Distribution total;
  std::array<Distribution, phase_count> phases;
};

struct OperationTimes : PauseTimes {
  std::string name;
  bool is_named = true;
};

struct Summary {
  LogFacts log;
  PauseTimes all;
  std::vector<OperationTimes> operations;  // Most paused time first.
  std::vector<NumberedStop> worst;         // Longest first.
  std::vector<Culprit> culprits;           // Most often late first.
  NumberedStop slowest_to_reach;
  Timeline timeline;
  std::array<int64_t, form_count> counts_by_form{};
  // Stops of unknown operation that came a whole number of seconds after the one before.
  Distribution on_the_second;

  int64_t count() const { return all.total.count(); }
  int64_t count(Form form) const { return counts_by_form[static_cast<size_t>(form)]; }
  // A rate taken from the few stops that have a time would mislead.
  bool knows_elapsed() const { return timeline.elapsed() > 0 && timeline.is_to_scale(); }
};

Summary summarize(const std::vector<std::string>& paths, size_t worst_count,
                  const ProgressCallback& progress = {});

}  // namespace fermata::report
