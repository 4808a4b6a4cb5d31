// The rules behind each finding. docs/report.md lists their thresholds.
#include "analysis/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

namespace fermata::report {
namespace {

// A phase that never takes this long is not worth anyone's tuning, whatever its share.
constexpr Nanos noticeable = millisecond;
constexpr Nanos long_pause = 10 * millisecond;
constexpr size_t culprits_named = 3;

using Words = std::initializer_list<std::string_view>;

bool contains_any(std::string_view name, Words parts) {
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return name.find(part) != name.npos; });
}

bool is_thread_dump(std::string_view name) {
  return contains_any(name, {"ThreadDump", "PrintThreads", "FindDeadlocks", "StackTrace", "PrintJNI"});
}
bool is_bias_revocation(std::string_view name) { return name.ends_with("RevokeBias"); }
bool is_idle(std::string_view name) {
  return name == "no vm operation" || name == "Cleanup" || name == "None";
}
bool is_full_collection(std::string_view name) {
  return contains_any(name, {"CollectFull", "SystemGC", "GCCollect", "ShenandoahFullGC"});
}
// The collectors under which HotSpot 10 and later poll in counted loops by default.
bool is_low_pause_collection(std::string_view name) {
  return contains_any(name, {"G1", "Shenandoah", "ZMark", "ZRelocate", "XMark", "XRelocate"});
}
bool is_collection(std::string_view name) {
  return is_low_pause_collection(name) || is_full_collection(name) ||
         contains_any(name,
                      {"Collect", "FailedAllocation", "CMS_", "CGC_", "InitialMark", "Remark", "Defragment"});
}

std::string_view advice_for_operation(std::string_view name) {
  if (contains_any(name, {"HeapDumper", "HeapInspection", "HeapWalk", "HeapIterate"}))
    return "This walks the whole heap. Find what asks for heap dumps or class histograms (jmap, jcmd, a "
           "profiler), and point it at an instance that takes no traffic.";
  if (contains_any(name, {"RedefineClasses"}))
    return "An agent is rewriting classes. Have it do so once at startup, and narrow what it instruments.";
  if (contains_any(name, {"Deoptimize"}))
    return "Compiled code is being thrown away, usually because classes load late. Load them during warm-up; "
           "-XX:+PrintCompilation shows which methods are made not entrant.";
  return "Match the times of the worst stops with what the application and its monitoring tools did then.";
}

// Some operations, taken together.
struct Group {
  Distribution total;
  Distribution work;
  std::string names;
};

class Rules {
 public:
  explicit Rules(const Summary& summary) : summary_(summary) {}

  std::vector<Finding> apply() {
    slow_to_reach();
    culprits();
    collections();
    slow_operation();
    storm("thread_dumps", "Frequent thread dumps keep stopping the JVM", group(is_thread_dump),
          "Find the profiler, monitoring agent or health check that calls Thread.getAllStackTraces, "
          "ThreadMXBean or jstack, and make it sample less often. Java Flight Recorder samples stacks "
          "without stopping every thread.");
    storm("bias_revocations", "Revoking biased locks keeps stopping the JVM", group(is_bias_revocation),
          "Run with -XX:-UseBiasedLocking, which is the default from JDK 15.");
    idle_stops();
    slow_phase(cleanup, "slow_cleanup", "Time goes to the JVM's cleanup at each stop", "Cleanup",
               "Cleanup grows with the number of threads and, before JDK 15, of inflated monitors. "
               "-Xlog:safepoint+cleanup times each task.");
    slow_phase(leaving, "slow_to_leave", "Time goes to waking threads after stops", "Leaving safepoints",
               "The threads that are woken take the CPU from the thread that wakes them. Give the JVM more "
               "CPUs, raise its container's CPU limit, or run fewer busy threads.");
    unnamed_operations();
    return std::move(findings_);
  }

 private:
  Group group(bool (*belongs)(std::string_view)) const {
    Group result;
    for (const OperationTimes& operation : summary_.operations) {
      if (!belongs(operation.name)) continue;
      result.total.merge(operation.total);
      result.work.merge(operation.phases[operating]);
      result.names += (result.names.empty() ? "" : ", ") + operation.name;
    }
    return result;
  }

  double share_of_pauses(const Distribution& part) const {
    return ratio(part.sum(), summary_.all.total.sum());
  }

  bool is_costly(const Distribution& part, double share, Nanos longest) const {
    return share_of_pauses(part) >= share && part.max() >= longest;
  }

  std::string describe(std::string_view subject, const Distribution& part) const {
    return fmt::format("{} took {} of the {} paused ({}): {} at the median and {} at worst.", subject,
                       format_duration(part.sum()), format_duration(summary_.all.total.sum()),
                       format_percent(share_of_pauses(part)), format_duration(part.median()),
                       format_duration(part.max()));
  }

  std::string describe_frequency(std::string_view what, const Distribution& stops) const {
    const std::string rate =
        summary_.knows_elapsed() ? ", " + format_rate(stops.count(), summary_.timeline.elapsed()) : "";
    return fmt::format("{} of the {} stops were {}{}. {}", format_count(stops.count()),
                       format_count(summary_.count()), what, rate, describe("They", stops));
  }

  std::string advice_on_reaching() const {
    if (std::ranges::any_of(summary_.culprits, &Culprit::has_state))
      return "The log names the last thread to arrive at each slow stop. Start there.";
    std::string advice =
        summary_.count(Form::one_line) > 0 && group(is_low_pause_collection).total.count() > 0
            ? "This collector turns on -XX:+UseCountedLoopSafepoints by default, so check that no flag turns "
              "it off. Then look for a thread that copies or zeroes a huge array, or faults on a mapped "
              "file, and for a machine that swaps or has too few CPUs."
            : "The usual cause is a long compiled loop that never checks for a safepoint. Run with "
              "-XX:+UseCountedLoopSafepoints, and from JDK 10 add -XX:LoopStripMiningIter=1000 to keep such "
              "loops fast. If that does not help, look for huge array copies, page faults and too few CPUs.";
    if (summary_.culprits.empty())
      advice += fmt::format(
          " To learn which thread is late, add -XX:+SafepointTimeout -XX:SafepointTimeoutDelay={}.",
          std::max<Nanos>(1, summary_.all.phases[reaching].p99() / 2 / millisecond));
    return advice;
  }

  void slow_to_reach() {
    const Distribution& reach = summary_.all.phases[reaching];
    const Stop& slowest = summary_.slowest_to_reach.stop;
    const bool has_outlier = reach.max() >= long_pause && 2 * reach.max() >= slowest.total;
    const char* title = nullptr;
    if (is_costly(reach, 0.5, noticeable))
      title = "The time goes to reaching safepoints, not to the work inside them";
    else if (is_costly(reach, 0.25, noticeable) || has_outlier)
      title = "Some stops are slow to reach their safepoint";
    else
      return;
    findings_.push_back({"slow_to_reach", title,
                         describe("Waiting for threads to stop", reach) +
                             " Every thread that has stopped stands idle until the last one arrives.",
                         advice_on_reaching()});
  }

  static std::string_view advice_on_culprit(const Culprit& culprit) {
    if (culprit.off_cpu_count > culprit.running_count)
      return "It was mostly off the CPU, so its code is not to blame. Look for CPU throttling, more busy "
             "threads than CPUs, swapping, or page faults on mapped files.";
    if (culprit.running_count > 0)
      return "It was on the CPU, so look at what it does there without a safepoint check.";
    return "Profile that thread, and look for long loops over an int index and for huge array copies. If its "
           "code is harmless, check whether it was waiting for a CPU or a page fault.";
  }

  void culprits() {
    for (size_t rank = 0; rank < std::min(summary_.culprits.size(), culprits_named); ++rank) {
      const Culprit& culprit = summary_.culprits[rank];
      if (4 * culprit.count < summary_.culprits[0].count) return;
      std::string evidence =
          culprit.has_state()
              ? fmt::format("It was the last to arrive at {}{}: running in {}, off the CPU in {}.",
                            format_count(culprit.count, "slow stop"),
                            culprit.location.empty() ? "" : ", at " + culprit.location,
                            format_count(culprit.running_count), format_count(culprit.off_cpu_count))
              : fmt::format("The JVM listed it as late in {} of {}.", format_count(culprit.count),
                            format_count(summary_.log.timeouts, "timeout warning"));
      if (culprit.max_wait != unknown)
        evidence += " The longest wait was " + format_duration(culprit.max_wait) + ".";
      findings_.push_back({"culprit", fmt::format("Thread \"{}\" keeps the others waiting", culprit.thread),
                           evidence, std::string(advice_on_culprit(culprit))});
    }
  }

  void collections() {
    if (const Group all = group(is_collection); is_costly(all.work, 0.5, long_pause))
      findings_.push_back({"collection", "The time goes to garbage collection",
                           describe("The collector's work (" + all.names + ")", all.work),
                           "Safepoint flags will not shorten these pauses. Log the collector with -Xlog:gc* "
                           "(-XX:+PrintGCDetails before JDK 9), then allocate less, resize the heap, or move "
                           "to ZGC or Shenandoah."});
    if (const Group full = group(is_full_collection); is_costly(full.work, 0.2, long_pause))
      findings_.push_back(
          {"full_collections", "Something asks for full collections",
           describe(fmt::format("{} ({})", format_count(full.total.count(), "full collection"), full.names),
                    full.work),
           "The collector's log gives their cause. If it is System.gc(), remove the call or, under G1, run "
           "with -XX:+ExplicitGCInvokesConcurrent."});
  }

  void slow_operation() {
    for (const OperationTimes& operation : summary_.operations) {
      const Distribution& work = operation.phases[operating];
      if (operation.is_named && !is_collection(operation.name) && is_costly(work, 0.25, long_pause))
        findings_.push_back({"slow_operation", "The operation " + operation.name + " is slow",
                             describe("Its work in " + format_count(work.count(), "stop"), work),
                             std::string(advice_for_operation(operation.name))});
    }
  }

  void storm(std::string_view kind, const char* title, const Group& stops, const char* advice) {
    const int64_t count = stops.total.count();
    const bool frequent = summary_.knows_elapsed() && ratio(count, summary_.timeline.elapsed()) * second >= 1;
    if (count >= 10 && (frequent || 4 * count >= summary_.count() || share_of_pauses(stops.total) >= 0.25))
      findings_.push_back({kind, title, describe_frequency(stops.names, stops.total), advice});
  }

  void idle_stops() {
    const auto is_common = [&](const Distribution& stops) {
      return stops.count() >= 3 && 10 * stops.count() >= summary_.count();
    };
    const char* advice =
        "They are harmless unless pauses of this length matter to you. If so, space them out with "
        "-XX:+UnlockDiagnosticVMOptions -XX:GuaranteedSafepointInterval=300000.";
    if (const Group idle = group(is_idle); is_common(idle.total))
      findings_.push_back({"idle_stops", "Periodic stops do nothing but the JVM's housekeeping",
                           describe_frequency("for no operation (" + idle.names + ")", idle.total), advice});
    else if (is_common(summary_.on_the_second))
      findings_.push_back(
          {"idle_stops", "Periodic stops seem to do nothing but the JVM's housekeeping",
           describe_frequency("a whole number of seconds after the one before", summary_.on_the_second),
           advice});
  }

  void slow_phase(Phase phase, std::string_view kind, const char* title, const char* subject,
                  const char* advice) {
    const Distribution& times = summary_.all.phases[phase];
    if (is_costly(times, 0.25, noticeable))
      findings_.push_back({kind, title, describe(subject, times), advice});
  }

  void unnamed_operations() {
    for (const OperationTimes& operation : summary_.operations) {
      if (operation.is_named || !is_costly(operation.total, 0.5, long_pause)) continue;
      findings_.push_back(
          {"unnamed_operations", "The log does not say what its stops were for",
           describe(format_count(operation.total.count(), "stop") + " without a named operation",
                    operation.total),
           "On JDK 7 and 8, add -XX:+PrintSafepointStatistics -XX:PrintSafepointStatisticsCount=1, and give "
           "this tool the JVM's standard output too. From JDK 11, -Xlog:safepoint names them."});
    }
  }

  const Summary& summary_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> find_causes(const Summary& summary) { return Rules(summary).apply(); }

}  // namespace fermata::report
