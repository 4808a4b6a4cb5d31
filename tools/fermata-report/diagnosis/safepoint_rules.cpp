// Findings from stops: their phases, their operations, and the threads that were late for them.
#include <fmt/core.h>

#include <algorithm>

#include "diagnosis/advice.hpp"
#include "diagnosis/rules.hpp"
#include "model/operations.hpp"
#include "text/sorting.hpp"

namespace fermata::report {
namespace {

constexpr size_t culprits_named = 3;

// Some operations, taken together.
struct Group : PauseTimes {
  Distribution work;
  Examples longest;
  std::string names;

  void add(const OperationTimes& operation) {
    merge(operation);
    work.merge(operation.work());
    longest.merge(operation.longest_work);
    names += (names.empty() ? "" : ", ") + operation.name;
  }
};

class SafepointRules {
 public:
  SafepointRules(const Summary& summary, std::vector<Finding>& findings)
      : summary_(summary), findings_(findings) {}

  void apply() {
    slow_to_reach();
    culprits();
    // The collector's own lines say more, if they cover these stops.
    if (!std::ranges::any_of(summary_.collector.by_type,
                             [](auto& times) { return times.duration.count() > 0; }))
      collections();
    slow_operations();
    storm("thread_dumps", "Frequent thread dumps keep stopping the JVM", group(is_thread_dump),
          advice_.on_thread_dumps());
    storm("bias_revocations", "Revoking biased locks keeps stopping the JVM", group(is_bias_revocation),
          summary_.jvm.runtime.earliest_release >= 15
              ? "Drop -XX:+UseBiasedLocking, which is off by default in this release."
              : "Run with -XX:-UseBiasedLocking, which is the default from JDK 15.");
    idle_stops();
    slow_phase(cleanup, "slow_cleanup", "Time goes to the JVM's cleanup at each stop", "Cleanup",
               advice_.on_cleanup());
    slow_phase(leaving, "slow_to_leave", "Time goes to waking threads after stops", "Leaving safepoints",
               "The threads that are woken take the CPU from the thread that wakes them. Give the JVM more "
               "CPUs, raise its container's CPU limit, or run fewer busy threads.");
    unnamed_operations();
  }

 private:
  Group group(bool (*belongs)(std::string_view)) const {
    Group result;
    for (const OperationTimes& operation : summary_.operations)
      if (belongs(operation.name)) result.add(operation);
    return result;
  }

  bool has_found(std::string_view kind) const {
    return std::ranges::find(findings_, kind, &Finding::kind) != findings_.end();
  }

  double share_of_pauses(const Distribution& part) const {
    return ratio(part.sum(), summary_.all.total.sum());
  }

  // Long waits are felt one by one, and short ones when they add up.
  bool is_felt(Nanos total, Nanos longest) const {
    return longest >= long_wait || (total >= 5 * long_wait && share_of_run(summary_, total) >= 0.02);
  }

  bool is_costly(const Distribution& part, double share) const {
    return share_of_pauses(part) >= share && is_felt(part.sum(), part.max());
  }

  // Without what other findings explain.
  Nanos own_time(const Group& stops) const {
    Nanos time = stops.total.sum();
    if (has_found("slow_to_reach")) time -= stops.phases[reaching].sum();
    return std::max<Nanos>(time, 0);
  }

  std::string describe(std::string_view subject, const Distribution& part) const {
    return fmt::format("{} took {}: {} at the median and {} at worst.", subject,
                       part_of_pauses(summary_, part.sum()), format_duration(part.median()),
                       format_duration(part.max()));
  }

  std::string describe_frequency(std::string_view what, const Distribution& stops) const {
    const std::string rate =
        summary_.knows_elapsed() ? ", " + format_rate(stops.count(), summary_.coverage.elapsed()) : "";
    return fmt::format("{} of the {} stops were {}{}. {}", format_count(stops.count()),
                       format_count(summary_.count()), what, rate, describe("They", stops));
  }

  void slow_to_reach() {
    const Distribution& reach = summary_.all.phases[reaching];
    const bool has_outlier =
        reach.max() >= long_wait && 2 * reach.max() >= summary_.slowest_to_reach.stop.total;
    if (!is_costly(reach, 0.25) && !has_outlier) return;
    const bool is_most = ratio(reach.sum(), time_waited(summary_)) >= 0.5;
    findings_.push_back({"slow_to_reach",
                         is_most ? "The time goes to reaching safepoints, not to the work inside them"
                                 : "Some stops are slow to reach their safepoint",
                         describe("Waiting for threads to stop", reach) +
                             " Every thread that has stopped stands idle until the last one arrives.",
                         advice_.on_reaching(), reach.sum(), summary_.longest_phases[reaching].citations()});
  }

  void culprits() {
    std::vector<Culprit> late = summary_.culprits;
    // Fermata names the last thread at any stop that is a little slow. HotSpot's timeout was chosen by a
    // person.
    std::erase_if(late, [&](const Culprit& culprit) {
      return culprit.has_state() && !is_felt(culprit.total_wait, culprit.max_wait);
    });
    sort_stably(late, std::greater(), &Culprit::total_wait);
    late.resize(std::min(late.size(), culprits_named));
    for (const Culprit& culprit : late) {
      if (culprit.total_wait < late[0].total_wait / 4) return;
      std::string evidence =
          culprit.has_state()
              ? fmt::format("It was the last to arrive at {}{}: running in {}, off the CPU in {}.",
                            format_count(culprit.count, "slow stop"),
                            culprit.location.empty() ? "" : ", at " + culprit.location,
                            format_count(culprit.running_count), format_count(culprit.off_cpu_count))
              : fmt::format("The JVM listed it as late in {} of {}.", format_count(culprit.count),
                            format_count(summary_.jvm.timeouts, "timeout warning"));
      if (culprit.max_wait != unknown)
        evidence += " The longest wait was " + format_duration(culprit.max_wait) + ".";
      findings_.push_back({"culprit",
                           fmt::format("Thread \"{}\" keeps the others waiting", culprit.thread),
                           evidence,
                           advice_.on_culprit(culprit),
                           std::min(culprit.total_wait, summary_.all.phases[reaching].sum()),
                           {{culprit.worst_place, {}}},
                           /*always_matters=*/!culprit.has_state()});
    }
  }

  void collections() {
    const std::string logging = advice_.collector_logging();
    const Group failed = group(is_failed_cycle), requested = group(is_requested_collection);
    if (failed.total.count() > 0 && !has_found("fell_behind"))
      findings_.push_back(
          {"fell_behind", "The collector's cycle fell behind the program's allocation",
           describe(
               fmt::format("{} ({})", format_count(failed.total.count(), "degenerated or full collection"),
                           failed.names),
               failed.work),
           advice_.on_falling_behind() + " " + logging + " would show whether the heap leaks.",
           failed.work.sum(), failed.longest.citations()});
    if (is_costly(requested.work, 0.2))
      findings_.push_back(
          {"full_collections", "Something asks for full collections",
           describe(fmt::format("{} ({})", format_count(requested.total.count(), "full collection"),
                                requested.names),
                    requested.work),
           "This log cannot tell what: System.gc(), a tool, or a heap that is full. " + logging +
               " gives the cause of each.",
           requested.work.sum(), requested.longest.citations()});
    const Group rest = group([](std::string_view name) {
      return is_collection(name) && !is_failed_cycle(name) && !is_requested_collection(name);
    });
    if (rest.work.max() >= long_pause || takes_large_share(summary_, rest.work.sum(), 0))
      findings_.push_back({"collection", "The time goes to garbage collection",
                           describe("The collector's work (" + rest.names + ")", rest.work),
                           advice_.on_heavy_collecting(false, false), rest.work.sum(),
                           rest.longest.citations()});
  }

  void slow_operations() {
    const bool has_full_heap =
        (has_found("leak") || has_found("small_heap")) && summary_.collector.live->is_exhausted;
    for (const OperationTimes& operation : summary_.operations) {
      const Distribution& work = operation.work();
      if (!operation.is_named || is_collection(operation.name) || is_idle(operation.name) ||
          (has_full_heap && operation.name == "HeapDumper"))
        continue;
      if (work.max() >= long_wait && (share_of_pauses(work) >= 0.25 || work.max() >= second))
        findings_.push_back({"slow_operation", "The operation " + operation.name + " is slow",
                             describe("Its work in " + format_count(work.count(), "stop"), work),
                             advice_.on_operation(operation.name), work.sum(),
                             operation.longest_work.citations()});
    }
  }

  void storm(std::string_view kind, const char* title, const Group& stops, const std::string& advice) {
    const int64_t count = stops.total.count();
    const bool frequent = summary_.knows_elapsed() && ratio(count, summary_.coverage.elapsed()) * second >= 1;
    if (count >= 10 && (frequent || 4 * count >= summary_.count() || share_of_pauses(stops.total) >= 0.25))
      findings_.push_back({kind, title, describe_frequency(stops.names, stops.total), advice, own_time(stops),
                           stops.longest.citations(), /*always_matters=*/frequent && kind == "thread_dumps"});
  }

  void idle_stops() {
    const auto report = [&](const Group& stops, const char* title, const std::string& what) {
      const int64_t count = stops.total.count();
      if (count < 3 || 10 * count < summary_.count() || !is_felt(stops.total.sum(), stops.total.p99()))
        return false;
      findings_.push_back(
          {"idle_stops", title, describe_frequency(what, stops.total),
           summary_.jvm.runtime.has_flag("GuaranteedSafepointInterval=")
               ? "Raise -XX:GuaranteedSafepointInterval."
               : "Space them out with -XX:+UnlockDiagnosticVMOptions -XX:GuaranteedSafepointInterval=300000.",
           own_time(stops), stops.longest.citations()});
      return true;
    };
    const Group idle = group(is_idle);
    Group periodic;
    periodic.add(summary_.on_the_second);
    if (!report(idle, "Periodic stops do nothing but the JVM's housekeeping",
                "for no operation (" + idle.names + ")"))
      report(periodic, "Periodic stops seem to do nothing but the JVM's housekeeping",
             "a whole number of seconds after the one before");
  }

  void slow_phase(Phase phase, std::string_view kind, const char* title, const char* subject,
                  const std::string& advice) {
    const Distribution& times = summary_.all.phases[phase];
    if (is_costly(times, 0.25))
      findings_.push_back({kind, title, describe(subject, times), advice, times.sum(),
                           summary_.longest_phases[phase].citations()});
  }

  void unnamed_operations() {
    for (const OperationTimes& operation : summary_.operations) {
      const Distribution& work = operation.work();
      if (operation.is_named || work.max() < long_wait ||
          (share_of_pauses(work) < 0.5 && work.max() < second))
        continue;
      findings_.push_back({"unnamed_operations", "The log does not say what some stops were for",
                           describe(format_count(work.count(), "stop") + " without a named operation", work),
                           advice_.on_unnamed_operations(), work.sum(), operation.longest_work.citations()});
    }
  }

  const Summary& summary_;
  std::vector<Finding>& findings_;
  Advice advice_{summary_};
};

}  // namespace

void apply_safepoint_rules(const Summary& summary, std::vector<Finding>& findings) {
  SafepointRules(summary, findings).apply();
}

}  // namespace fermata::report
