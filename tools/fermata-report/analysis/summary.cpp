// Adds each stop to its operation's distributions, the timeline and the worst stops.
#include "analysis/summary.hpp"

#include <algorithm>
#include <tuple>

namespace fermata::report {
namespace {

// HotSpot's periodic stop is tried once a second, and is skipped when there is nothing to clean up.
bool is_on_the_second(Nanos idle) {
  constexpr Nanos jitter = 2 * millisecond;
  return idle >= second - jitter && idle < minute && (idle + jitter) % second < 3 * jitter;
}

class Collector final : public StopSink {
 public:
  Collector(Summary& summary, size_t worst_count) : summary_(summary), worst_count_(worst_count) {}

  void add(const Stop& stop) override {
    ++count_;
    ++summary_.counts_by_form[static_cast<size_t>(stop.form)];
    if (stop.operation >= summary_.operations.size()) summary_.operations.resize(stop.operation + 1);
    PauseTimes& times = summary_.operations[stop.operation];
    times.total.add(stop.total);
    for (size_t phase = 0; phase < phase_count; ++phase)
      if (stop.phases[phase] != unknown) times.phases[phase].add(stop.phases[phase]);

    const Nanos interval = summary_.timeline.add(stop, count_);
    if (stop.operation == unnamed_operation && is_on_the_second(interval - stop.total))
      summary_.on_the_second.add(stop.total);
    if (stop.phases[reaching] > summary_.slowest_to_reach.stop.phases[reaching])
      summary_.slowest_to_reach = {stop, count_};
    if (stop.total > worst_threshold_) add_candidate(stop);
  }

  // Sorts the candidates and drops all but the worst.
  void trim_worst() {
    std::vector<NumberedStop>& worst = summary_.worst;
    std::sort(worst.begin(), worst.end(), [](const NumberedStop& one, const NumberedStop& other) {
      return std::pair(-one.stop.total, one.number) < std::pair(-other.stop.total, other.number);
    });
    if (worst.size() < worst_count_) return;
    worst.resize(worst_count_);
    worst_threshold_ = worst.back().stop.total;
  }

 private:
  void add_candidate(const Stop& stop) {
    summary_.worst.push_back({stop, count_});
    if (summary_.worst.size() >= 2 * worst_count_) trim_worst();
  }

  Summary& summary_;
  size_t worst_count_;
  Nanos worst_threshold_ = unknown;
  int64_t count_ = 0;
};

void finish_operations(Summary& summary) {
  std::vector<OperationTimes>& operations = summary.operations;
  for (size_t index = 0; index < operations.size(); ++index) {
    OperationTimes& operation = operations[index];
    operation.name = summary.log.operations[index];
    operation.is_named = index != unnamed_operation;
    summary.all.total.merge(operation.total);
    for (size_t phase = 0; phase < phase_count; ++phase)
      summary.all.phases[phase].merge(operation.phases[phase]);
  }
  std::erase_if(operations, [](const OperationTimes& operation) { return operation.total.count() == 0; });
  std::sort(operations.begin(), operations.end(), [](const OperationTimes& one, const OperationTimes& other) {
    return one.total.sum() != other.total.sum() ? one.total.sum() > other.total.sum() : one.name < other.name;
  });
}

}  // namespace

Summary summarize(const std::vector<std::string>& paths, size_t worst_count,
                  const ProgressCallback& progress) {
  Summary summary;
  Collector collector(summary, std::max<size_t>(worst_count, 1));
  summary.log = read_log(paths, collector, progress);
  collector.trim_worst();
  finish_operations(summary);
  summary.culprits = summary.log.culprits;
  std::sort(summary.culprits.begin(), summary.culprits.end(), [](const Culprit& one, const Culprit& other) {
    return std::tie(other.count, other.max_wait, one.thread, one.location) <
           std::tie(one.count, one.max_wait, other.thread, other.location);
  });
  return summary;
}

}  // namespace fermata::report
