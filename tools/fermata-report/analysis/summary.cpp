// Adds each event to the figures of its JVM, and those of several JVMs to each other.
#include "analysis/summary.hpp"

#include <algorithm>
#include <deque>
#include <tuple>

#include "analysis/identify_runtime.hpp"
#include "log/read_log.hpp"
#include "text/sorting.hpp"

namespace fermata::report {
namespace {

// HotSpot's periodic stop is tried once a second, and is skipped when there is nothing to clean up.
bool is_on_the_second(Nanos idle) {
  constexpr Nanos jitter = 2 * millisecond;
  return idle >= second - jitter && idle < minute && (idle + jitter) % second < 3 * jitter;
}

void add_stop(OperationTimes& times, const Stop& stop) {
  times.total.add(stop.total);
  for (size_t phase = 0; phase < phase_count; ++phase)
    if (stop.phases[phase] != unknown) times.phases[phase].add(stop.phases[phase]);
  times.longest_work.add(stop.total - std::clamp<Nanos>(stop.phases[reaching], 0, stop.total), stop.place,
                         stop.time);
}

void keep_worst(std::vector<NumberedStop>& worst, size_t count) {
  sort_stably(worst, std::greater(), [](const NumberedStop& each) { return each.stop.total; });
  worst.resize(std::min(worst.size(), count));
}

class JvmMeter final : public EventSink {
 public:
  explicit JvmMeter(size_t worst_count) : worst_count_(worst_count) {}

  void add(const Stop& stop) override {
    ++count_;
    ++summary_.counts_by_form[static_cast<size_t>(stop.form)];
    if (stop.operation >= summary_.operations.size()) summary_.operations.resize(stop.operation + 1);
    add_stop(summary_.operations[stop.operation], stop);
    summary_.timeline.add(stop, count_);
    // A collector's pause can only say how long the JVM had been up.
    const bool states_gap = stop.form != Form::collector_pause || stop.time.is_exact();
    const Nanos interval =
        summary_.coverage.add(stop.moment, stop.time, stop.total, states_gap ? stop.since_last : unknown);
    if (stop.total > worst_threshold_) add_candidate(stop);
    if (stop.form == Form::collector_pause) return;
    if (stop.operation == unnamed_operation && is_on_the_second(interval - stop.total))
      add_stop(summary_.on_the_second, stop);
    for (size_t phase = 0; phase < phase_count; ++phase)
      summary_.longest_phases[phase].add(stop.phases[phase], stop.place, stop.time);
    if (stop.phases[reaching] > summary_.slowest_to_reach.stop.phases[reaching])
      summary_.slowest_to_reach = {stop, count_};
  }

  void add(const Collection& collection, const CollectionType& type) override {
    summary_.timeline.add(collection, collector_.add(collection, type));
  }

  void add(const Stall& stall) override {
    collector_.add(stall);
    summary_.timeline.add(stall);
  }

  void note_out_of_memory() override { collector_.note_out_of_memory(); }

  void finish(const JvmFacts& facts) override {
    collector_.finish();
    keep_worst(summary_.worst, worst_count_);
    summary_.jvm = facts;
    summary_.runs = summary_.timeline.runs();
    // The levels of different heaps have no trend.
    if (facts.is_mixed()) summary_.collector.live.reset();
  }

  Summary& summary() { return summary_; }

 private:
  void add_candidate(const Stop& stop) {
    summary_.worst.push_back({stop, count_});
    if (summary_.worst.size() < 2 * worst_count_) return;
    keep_worst(summary_.worst, worst_count_);
    worst_threshold_ = summary_.worst.back().stop.total;
  }

  Summary summary_;
  CollectorMeter collector_{summary_.collector};
  size_t worst_count_;
  Nanos worst_threshold_ = unknown;
  int64_t count_ = 0;
};

// Until now the operations have stood at their indexes.
void name_operations(Summary& summary) {
  std::vector<OperationTimes>& operations = summary.operations;
  for (size_t index = 0; index < operations.size(); ++index) {
    operations[index].name = summary.log.operations[index];
    operations[index].is_named = index != unnamed_operation;
    summary.all.merge(operations[index]);
  }
  std::erase_if(operations, [](const OperationTimes& operation) { return operation.total.count() == 0; });
  std::sort(operations.begin(), operations.end(), [](const OperationTimes& one, const OperationTimes& other) {
    return one.total.sum() != other.total.sum() ? one.total.sum() > other.total.sum() : one.name < other.name;
  });
}

// Without `jvm`, those of all.
void complete(Summary& summary, const LogFacts& log, std::optional<size_t> jvm) {
  summary.log = log;
  name_operations(summary);
  for (const Culprit& culprit : log.culprits)
    if (!jvm || culprit.jvm == jvm) summary.culprits.push_back(culprit);
  std::sort(summary.culprits.begin(), summary.culprits.end(), [](const Culprit& one, const Culprit& other) {
    return std::tie(other.count, other.max_wait, one.thread, one.location) <
           std::tie(one.count, one.max_wait, other.thread, other.location);
  });
  if (jvm) identify_runtime(summary);
}

void add_jvm(Summary& sum, const Summary& jvm) {
  sum.operations.resize(std::max(sum.operations.size(), jvm.operations.size()));
  for (size_t index = 0; index < jvm.operations.size(); ++index)
    sum.operations[index].merge(jvm.operations[index]);
  sum.worst.insert(sum.worst.end(), jvm.worst.begin(), jvm.worst.end());
  if (jvm.slowest_to_reach.stop.phases[reaching] > sum.slowest_to_reach.stop.phases[reaching])
    sum.slowest_to_reach = jvm.slowest_to_reach;
  for (size_t form = 0; form < form_count; ++form) sum.counts_by_form[form] += jvm.counts_by_form[form];
  sum.coverage.merge(jvm.coverage);
  sum.collector.merge(jvm.collector);
  sum.runs += jvm.runs;
  sum.jvm.timeouts += jvm.jvm.timeouts;
  sum.jvm.signs_of_mixing = std::max(sum.jvm.signs_of_mixing, jvm.jvm.signs_of_mixing);
}

}  // namespace

void PauseTimes::merge(const PauseTimes& other) {
  total.merge(other.total);
  for (size_t phase = 0; phase < phase_count; ++phase) phases[phase].merge(other.phases[phase]);
}

Nanos Summary::time_covered() const {
  Nanos time = unknown;
  for (const Coverage* events : {&coverage, &collector.coverage})
    if (events->is_known() && !jvm.is_mixed()) time = std::max(time, events->elapsed());
  return time;
}

double Summary::per_second(double bytes) const {
  const bool is_known = collector.coverage.is_known() && !jvm.is_mixed();
  return is_known ? bytes * second / static_cast<double>(collector.coverage.elapsed()) : unknown;
}

Summary summarize(const std::vector<std::string>& paths, size_t worst_count,
                  const ProgressCallback& progress) {
  worst_count = std::max<size_t>(worst_count, 1);
  std::deque<JvmMeter> meters;
  const LogFacts log = read_log(
      paths, [&]() -> EventSink& { return meters.emplace_back(worst_count); }, progress);
  Summary sum;
  for (size_t number = 0; number < meters.size(); ++number) {
    Summary& jvm = meters[number].summary();
    if (meters.size() > 1) add_jvm(sum, jvm);
    complete(jvm, log, number);
    if (meters.size() == 1 || jvm.has_events() || !jvm.culprits.empty()) sum.jvms.push_back(std::move(jvm));
  }
  if (sum.jvms.size() == 1) return std::move(sum.jvms[0]);
  keep_worst(sum.worst, worst_count);
  complete(sum, log, std::nullopt);
  return sum;
}

}  // namespace fermata::report
