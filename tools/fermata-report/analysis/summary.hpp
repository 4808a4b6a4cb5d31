// Everything that is measured of one log, gathered in fixed memory.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "analysis/collector_summary.hpp"
#include "analysis/timeline.hpp"
#include "input/file_set.hpp"

namespace fermata::report {

struct PauseTimes {
  Distribution total;
  std::array<Distribution, phase_count> phases;

  void merge(const PauseTimes& other);
};

struct OperationTimes : PauseTimes {
  std::string name;
  bool is_named = true;
  Examples longest_work;  // Without the time to reach the safepoint.

  // A collector's own pause has no phases, nor has a stop's line in early JDK 7.
  const Distribution& work() const {
    return phases[operating].count() + phases[reaching].count() > 0 ? phases[operating] : total;
  }
};

struct Summary {
  LogFacts log;
  JvmFacts jvm;
  PauseTimes all;
  std::array<Examples, phase_count> longest_phases;
  std::vector<OperationTimes> operations;  // Most paused time first.
  std::vector<NumberedStop> worst;         // Longest first.
  std::vector<Culprit> culprits;           // Most often late first.
  NumberedStop slowest_to_reach;
  Coverage coverage;
  int64_t runs = 0;
  Timeline timeline;
  std::array<int64_t, form_count> counts_by_form{};
  // Stops of unknown operation that came a whole number of seconds after the one before.
  OperationTimes on_the_second;
  CollectorSummary collector;
  // If the log holds several. The above is then their sum, without a timeline or the heap.
  std::vector<Summary> jvms;

  int64_t count() const { return all.total.count(); }
  int64_t count(Form form) const { return counts_by_form[static_cast<size_t>(form)]; }
  // ZGC can log its cycles and stalls without its pauses.
  bool has_events() const { return count() > 0 || collector.count > 0 || collector.all_stalls().count() > 0; }
  bool knows_elapsed() const { return coverage.is_known() && !jvm.is_mixed(); }
  // By the stops or by the collections, whichever cover more. Unknown if neither tells.
  Nanos time_covered() const;
  // Unknown unless the collections have times.
  double per_second(double bytes) const;
  // The heap's limit if the log gives it, and its largest capacity if not.
  Bytes heap_size() const { return std::max(jvm.runtime.heap_limit, collector.peak.capacity); }
  std::span<const Summary> each_jvm() const { return jvms.empty() ? std::span(this, 1) : std::span(jvms); }
};

Summary summarize(const std::vector<std::string>& paths, size_t worst_count,
                  const ProgressCallback& progress = {});

}  // namespace fermata::report
