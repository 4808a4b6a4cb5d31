// Every sentence after a first begins with a space, so any can be left out.
#include "diagnosis/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "model/operations.hpp"

namespace fermata::report {
namespace {

using enum Collector;

std::string when(bool condition, std::string_view sentence) { return condition ? std::string(sentence) : ""; }

// As -Xmx takes it, rounded up to a figure that a person would write.
std::string size_flag(Bytes size) {
  const Bytes megabytes = size / megabyte + 1;
  const Bytes step =
      std::max<Bytes>(16, static_cast<Bytes>(std::bit_floor(static_cast<uint64_t>(megabytes))) / 4);
  const Bytes rounded = (megabytes + step - 1) / step * step;
  return rounded % 1024 == 0 ? fmt::format("{}g", rounded / 1024) : fmt::format("{}m", rounded);
}

}  // namespace

std::string Advice::unless(std::string_view part, std::string_view sentence) const {
  return when(!runtime_.has_flag(part), sentence);
}

std::string Advice::collector_logging() const {
  if (is(fermata)) return "-Xlog:gc";
  if (is_from(9)) return "-Xlog:gc*";
  return is_before(9) ? "-XX:+PrintGCDetails" : "-Xlog:gc* (-XX:+PrintGCDetails before JDK 9)";
}

std::string Advice::better_collector() const {
  if (is(serial) || is(parallel) || is(cms))
    return " If short pauses matter more than throughput, try -XX:+UseG1GC.";
  if (is(g1)) return when(is_from(15), " For pauses of about a millisecond, try -XX:+UseZGC.");
  if (runtime_.is_generational) return "";
  if (is(z))
    return when(is_from(21) && is_before(24), " -XX:+ZGenerational keeps up with far more allocation.");
  return when(is(shenandoah) && is_from(25),
              " -XX:ShenandoahGCMode=generational keeps up with more allocation.");
}

std::string Advice::on_leak(bool is_confirmed) const {
  const bool has_dump =
      std::ranges::any_of(summary_.operations, [](auto& each) { return each.name == "HeapDumper"; });
  std::string advice =
      when(!is_confirmed, "Run jcmd PID GC.run: if the heap does not fall back, the growth is live. ");
  if (has_dump)
    advice += "Open the heap dump that this JVM wrote, and see what holds the most memory.";
  else if (is(openj9))
    advice += "Take a heap dump with jcmd PID Dump.heap, and see what holds the most memory.";
  else
    advice +=
        "Run jcmd PID GC.class_histogram twice, some time apart, and see which classes grow." +
        unless("+HeapDumpOnOutOfMemoryError", " -XX:+HeapDumpOnOutOfMemoryError will show what holds them.");
  return advice + " If it is a cache, bound it. A larger heap only puts the end off.";
}

std::string Advice::on_small_heap(Bytes live) const {
  return fmt::format(
      "Raise the heap's limit to about -Xmx{}, two and a half times the live set, or keep less in memory.",
      size_flag(live / 2 * 5));
}

std::string Advice::on_falling_behind() const {
  std::string advice = "Give the collector more room with a larger -Xmx, or allocate less.";
  const std::string more_threads = " If processors are idle, raise -XX:ConcGCThreads.";
  const auto earlier = [&](std::string_view how) {
    return fmt::format(" To start each cycle earlier, {}.", how);
  };
  if (is(g1))
    advice +=
        earlier(is_before(9) ? "lower -XX:InitiatingHeapOccupancyPercent" : "raise -XX:G1ReservePercent") +
        more_threads;
  if (is(cms))
    advice +=
        earlier((runtime_.has_flag("CMSInitiatingOccupancyFraction=")
                     ? "lower -XX:CMSInitiatingOccupancyFraction"
                     : "set -XX:CMSInitiatingOccupancyFraction=65") +
                unless("+UseCMSInitiatingOccupancyOnly", " and add -XX:+UseCMSInitiatingOccupancyOnly")) +
        " CMS does not compact, so a promotion can also fail for fragmentation, which -XX:+UseG1GC avoids.";
  if (is(z))
    advice +=
        earlier(is_from(13) ? "set -XX:SoftMaxHeapSize below -Xmx" : "raise -XX:ZAllocationSpikeTolerance") +
        more_threads;
  if (is(shenandoah)) advice += more_threads;
  if (is(fermata)) advice += earlier("set -XX:InitiatingHeapOccupancyPercent") + more_threads;
  if (is(z) || is(shenandoah)) advice += better_collector();
  const auto& live = summary_.collector.live;
  if (is(z) && (!live || live->depth != Depth::exact))
    advice += when(summary_.collector.misses_allocation,
                   " This log does not give the live set, so it cannot rule out a heap that is simply too "
                   "small; -Xlog:gc* does.");
  return advice;
}

std::string Advice::on_large_objects() const {
  std::string advice = "Find the code that allocates large arrays or buffers, and reuse or split them.";
  const Bytes region = runtime_.region_size;
  if (!is(g1)) return advice;
  // Larger regions than 32 MB came with JDK 18.
  if (region >= (is_from(18) ? 512 : 32) * megabyte)
    return advice + " The regions are as large as they can be.";
  return advice +
         " G1 treats an object of half a region or more as humongous, so a larger -XX:G1HeapRegionSize" +
         when(region > 0, fmt::format(" (now {})", format_size(static_cast<double>(region)))) +
         " makes more of them ordinary.";
}

std::string Advice::on_explicit_calls(bool are_full_pauses) const {
  std::string advice =
      "Find the caller and remove the call. If they come once an hour, it is RMI: raise "
      "-Dsun.rmi.dgc.server.gcInterval and -Dsun.rmi.dgc.client.gcInterval.";
  if (is(openj9)) return advice + " -Xdisableexplicitgc makes the calls do nothing.";
  if (are_full_pauses && is(fermata))
    return advice + " Without -XX:-ExplicitGCInvokesConcurrent, only the caller would wait.";
  if (are_full_pauses && (is(g1) || is(cms)) && !runtime_.has_flag("+ExplicitGCInvokesConcurrent"))
    return advice + " With -XX:+ExplicitGCInvokesConcurrent, only the caller would wait.";
  return advice + unless("+DisableExplicitGC",
                         " -XX:+DisableExplicitGC makes the calls do nothing, but direct buffers rely on "
                         "them when they run short.");
}

std::string Advice::on_metadata(bool hit_limit) const {
  const Bytes used = summary_.collector.last_metadata;
  const std::string_view space = is_before(8) || contains(runtime_.flags, "PermSize") ? "Perm" : "Metaspace";
  const std::string size = used > 0 ? fmt::format(" to {}", size_flag(2 * used)) : "";
  std::string advice =
      hit_limit
          ? fmt::format("The space for classes is at its limit. Raise -XX:Max{}Size{}.", space, size)
          : fmt::format(
                "Raise -XX:{}Size{}, the amount of metadata at which the first of these collections comes.",
                space, size);
  if (is(fermata) && !hit_limit) advice = "These cycles stop once the program has loaded its classes.";
  return advice + fmt::format(
                      " If they go on after startup, something keeps making classes, such as proxies, "
                      "scripts or redeployments; {} shows them.",
                      is_from(9) ? "-Xlog:class+load" : "-verbose:class");
}

std::string Advice::on_stalled_machine(bool was_in_kernel) const {
  if (was_in_kernel)
    return "Check whether the machine swaps or is short of memory (vmstat), and whether it compacts memory "
           "for transparent huge pages." +
           when(!is(openj9), unless("+AlwaysPreTouch",
                                    " If the heap was growing, -XX:+AlwaysPreTouch with -Xms equal to -Xmx "
                                    "takes the page faults at startup."));
  return "No collector flag will help. Check the machine at that time for swapping, a container's CPU limit, "
         "a paused "
         "or migrated virtual machine, and a blocked disk under the log" +
         std::string(is_from(17) && !is(fermata) && !runtime_.has_flag("-Xlog:async")
                         ? ", which -Xlog:async guards against."
                         : ".");
}

std::string Advice::on_heavy_collecting(bool has_long_pauses, bool has_full_collections) const {
  if (summary_.collector.count == 0)
    return "Safepoint flags will not shorten these pauses, and this log cannot tell why they are long. Add " +
           collector_logging() + ", which shows the heap and each collection's cause.";
  if (is(fermata))
    return has_long_pauses
               ? "Young pauses this long mean a large nursery. Drop -Xmn, -XX:NewSize and "
                 "-XX:MaxGCPauseMillis if they are "
                 "set, so that each has its budget of under a millisecond. Then allocate less, or raise -Xmx."
               : "Allocate less, or raise -Xmx. A larger -XX:MaxGCPauseMillis lets more objects die young, "
                 "at the price of longer pauses.";
  std::string advice = "Allocate less: an allocation profile shows where.";
  if (has_full_collections || !has_long_pauses)
    advice +=
        " A larger -Xmx makes collections rarer" +
        std::string(
            is(serial) || is(parallel) || is(cms) || is(openj9)
                ? ", and a larger young generation (-Xmn) lets more objects die before they are promoted."
                : ".");
  else if (is(g1))
    advice +=
        runtime_.has_flag("NewSize=") || runtime_.has_flag("-Xmn")
            ? " A fixed size of the young generation overrides G1's pause goal, so drop it if you set one."
            : " A lower -XX:MaxGCPauseMillis makes young pauses shorter and more frequent.";
  else
    advice += " A pause's length goes with what survives it, so keep less alive between collections.";
  return advice + when(has_long_pauses || has_full_collections, better_collector());
}

// From JDK 10, these collectors have compiled loops check for safepoints unless told not to.
bool Advice::polls_in_loops() const {
  if (is(fermata) || runtime_.has_flag("+UseCountedLoopSafepoints")) return true;
  const bool is_modern = is_from(9) && !is_before(10);
  return (is(g1) || is(z) || is(shenandoah)) && is_modern && !runtime_.has_flag("-UseCountedLoopSafepoints");
}

std::string Advice::on_reaching() const {
  if (std::ranges::any_of(summary_.culprits, &Culprit::has_state))
    return "The log names the last thread to arrive at each slow stop. Start there.";
  const std::string_view others =
      "a thread that copies or zeroes a huge array or buffer, or faults on a mapped file, and for "
      "a machine that swaps or has too few CPUs.";
  std::string advice =
      fmt::format("This JVM already checks for safepoints in compiled loops. Look for {}", others);
  if (!polls_in_loops()) {
    advice = "One cause is a long compiled loop that never checks for a safepoint.";
    if (is(unidentified) && !is_before(10))
      advice +=
          " G1, ZGC and Shenandoah rule that out from JDK 10; -Xlog:gc would say which collector this is. "
          "Under any other:";
    advice += is_before(8) ? " Declare such a loop's counter as a long."
                           : " Run with -XX:+UseCountedLoopSafepoints";
    if (!is_before(8))
      advice += is_before(10) ? "." : " and -XX:LoopStripMiningIter=1000, which keeps such loops fast.";
    advice += fmt::format(" If that does not help, look for {}", others);
  }
  if (!summary_.culprits.empty() || is(fermata)) return advice;
  // Low enough to catch every wait of the same order as the longest.
  const Distribution& reach = summary_.all.phases[reaching];
  const Nanos delay = std::max<Nanos>(1, reach.least_from(reach.max() / 10) / 2 / millisecond);
  return advice +
         fmt::format(
             " This log cannot tell which thread is late. To learn it, {}-XX:SafepointTimeoutDelay={}.",
             runtime_.has_flag("+SafepointTimeout") ? "set " : "add -XX:+SafepointTimeout ", delay);
}

std::string Advice::on_culprit(const Culprit& culprit) const {
  if (culprit.off_cpu_count > culprit.running_count)
    return "It was mostly off the CPU, so its code is not to blame. Look for CPU throttling, more busy "
           "threads than CPUs, swapping, or page faults on mapped files.";
  if (culprit.running_count > 0)
    return "It was on the CPU, so look at what it does there without a safepoint check.";
  return "Profile that thread, and look for " +
         when(!polls_in_loops(), "long loops over an int index and for ") +
         "huge array copies. If its code is harmless, check whether it was waiting for a CPU or a page "
         "fault.";
}

std::string Advice::on_operation(std::string_view name) const {
  if (is_heap_walk(name))
    return "This walks the whole heap. Unless the JVM was out of memory, find what asks for heap dumps or "
           "class "
           "histograms (jmap, jcmd, a profiler), and point it at an instance that takes no traffic.";
  if (contains(name, "RedefineClasses"))
    return "An agent is rewriting classes. Have it do so once at startup, and narrow what it instruments.";
  if (contains(name, "Deoptimize"))
    return "Compiled code is being thrown away, usually because classes load late. Load them during "
           "warm-up." +
           unless("+PrintCompilation", " -XX:+PrintCompilation shows which methods are made not entrant.");
  return "Match the times of the worst stops with what the application and its monitoring tools did then.";
}

std::string Advice::on_thread_dumps() const {
  return "Find the profiler, monitoring agent or health check that calls Thread.getAllStackTraces, "
         "ThreadMXBean or "
         "jstack, and make it sample less often." +
         when(!is(fermata) && !is_before(8) && !summary_.log.has_recording,
              " Flight Recorder samples stacks without stopping every thread.");
}

std::string Advice::on_cleanup() const {
  return "Cleanup grows with the number of threads" + when(!is_from(15), " and of inflated monitors") + ". " +
         (is_before(9) ? "-XX:+TraceSafepointCleanupTime" : "-Xlog:safepoint+cleanup") + " times each task.";
}

std::string Advice::on_unnamed_operations() const {
  if (summary_.log.has_recording) return "Record the event jdk.ExecuteVMOperation with a threshold of 0 ms.";
  std::string advice;
  if (!is_from(9))
    advice = when(!is_before(9), "On JDK 7 and 8: ") +
             (runtime_.has_flag("+PrintSafepointStatistics")
                  ? "Give"
                  : "Add -XX:+PrintSafepointStatistics -XX:PrintSafepointStatisticsCount=1, and give") +
             " this tool the JVM's standard output too, where that table names each stop. ";
  if (!is_before(9)) advice += "From JDK 11, -Xlog:safepoint names them. ";
  if (summary_.collector.count == 0)
    advice += "Most long stops are collections, which " + collector_logging() + " shows. ";
  advice.pop_back();
  return advice;
}

}  // namespace fermata::report
