// What is measured of one JVM's collections and stalls, in fixed memory.
#pragma once

#include <array>
#include <vector>

#include "analysis/coverage.hpp"
#include "analysis/distribution.hpp"
#include "analysis/examples.hpp"
#include "analysis/live_set.hpp"

namespace fermata::report {

// G1's default goal. Few programs can ignore a longer pause.
constexpr Nanos long_pause = 200 * millisecond;

// The collections of one type.
struct CollectionTimes {
  int64_t count = 0;
  Distribution duration;  // A cycle's is not always logged.
  Nanos lost_to_machine = 0;
  // These are without the time lost to the machine.
  Examples longest;
  int64_t long_count = 0;
  Nanos long_time = 0;
  double freed = 0;
  int64_t sized_count = 0;
};

// Pauses in which the collector's threads were not doing their work.
struct LostTime {
  int64_t count = 0;
  Nanos total = 0;
  Examples worst;
  CpuTimes worst_cpu;
};

struct StallTimes {
  Distribution duration;
  Examples longest;
};

struct CollectorSummary {
  std::vector<CollectionTimes> by_type;  // In the order of LogFacts::collection_types.
  int64_t count = 0;
  Coverage coverage;

  std::array<StallTimes, stall_kind_count> stalls;
  Nanos stalled = 0;  // How long at least one thread was.

  // Of the pauses that have them.
  int64_t cpu_count = 0;
  double user_time = 0, system_time = 0, real_time = 0;
  LostTime off_cpu, in_kernel;

  SizeChange peak;  // The largest of each.
  Bytes last_after = unknown;
  Bytes first_metadata = unknown, last_metadata = unknown;
  double allocated = 0;
  bool misses_allocation = false;  // What the program allocates during a cycle is not in the log.
  std::optional<double> promoted;
  bool is_promotion_estimated = false;
  double eden_bytes = 0, survived_bytes = 0;  // Allocated before young collections, and left by them.
  int64_t cycles = 0;
  Nanos cycle_time = 0;  // From their first pauses to the phases that free memory.
  // Of the run that leaks, or else of the longest.
  std::optional<LiveTrend> live;

  Distribution all_stalls() const;
  // Only what adds up over JVMs.
  void merge(const CollectorSummary& other);
};

class CollectorMeter {
 public:
  explicit CollectorMeter(CollectorSummary& summary) : summary_(summary) {}

  // Returns the live set, if this collection shows it.
  Bytes add(const Collection& collection, const CollectionType& type);
  void add(const Stall& stall);
  void note_out_of_memory() { live_set_.note_exhaustion(); }
  void finish();

 private:
  Nanos add_cpu_times(const Collection& collection);
  void add_growth(const Collection& collection, const CollectionType& type);
  Bytes add_level(const Collection& collection, const CollectionType& type);
  void end_run();

  CollectorSummary& summary_;
  double estimated_promotion_ = 0;
  bool has_estimate_ = false;
  std::vector<std::pair<Nanos, Nanos>> stalled_spans_;  // The latest few, apart and in order.
  Nanos longest_run_ = unknown;

  // Of the present run.
  int32_t run_ = 0;
  LiveSet live_set_;
  Bytes capacity_ = 0, last_after_ = unknown;
  int64_t last_id_ = unknown;
  Nanos run_begin_ = unknown, run_end_ = 0, cycle_mark_ = unknown;
  bool is_within_reclaiming_ = false, last_was_futile_ = false, has_marked_ = false;
};

}  // namespace fermata::report
