// Logs with one known cause each must name it first, with its lines, and with advice that fits the JVM.
#include <gtest/gtest.h>

#include <functional>

#include "sample_logs.hpp"

namespace fermata::report {
namespace {

constexpr const char* young = "Young (Allocation Failure)";
constexpr const char* full = "Full (Allocation Failure)";
constexpr const char* g1_young = "Young (Normal) (G1 Evacuation Pause)";

// Forty pauses, a second apart. `level` is what each leaves of the heap's 1000 MB.
std::string run(const char* name, Nanos duration, const std::function<int(int)>& level) {
  std::string text;
  for (int i = 0; i < 40; ++i)
    text += pause_line((i + 1) * second, i, name, std::min(level(i) + 200, 1000), level(i), duration);
  return text;
}

int low(int) { return 100; }

std::string header(std::string_view collector, std::string_view version = "21.0.1") {
  return fmt::format("[0.001s][info][gc] Using {}\n[0.001s][info][gc,init] Version: {} (release)\n",
                     collector, version);
}

TEST(ReportDiagnosis, AHealthyRunGetsNoFinding) {
  EXPECT_EQ(kinds_found(run(young, 5 * millisecond, low)), "");
  // It loads its data and then runs, or its old generation fills and is collected.
  EXPECT_EQ(kinds_found(run(full, 5 * millisecond, [](int i) { return std::min(50 + 100 * i, 500); })), "");
  EXPECT_EQ(kinds_found(run("Young (Mixed) (G1 Evacuation Pause)", millisecond,
                            [](int i) { return 100 + i % 10 * 60; })),
            "");
}

TEST(ReportDiagnosis, ALeakIsToldFromASmallHeapAndFromHeavyAllocation) {
  const Nanos slow = 400 * millisecond;
  const std::string leak = run(full, slow, [](int i) { return 100 + 20 * i; });
  EXPECT_EQ(kinds_found(leak), "leak");
  EXPECT_EQ(first_finding(leak).citations.back().place.line, 40U);
  EXPECT_EQ(first_finding(leak).explained, 40 * slow);
  // The program gave up, and let go of its memory.
  EXPECT_EQ(kinds_found(run(full, slow, [](int i) { return i < 36 ? std::min(100 + 30 * i, 995) : 10; })),
            "leak");
  EXPECT_EQ(kinds_found(run(full, slow, [](int i) { return std::min(100 + 250 * i, 850); })), "small_heap");
  EXPECT_EQ(kinds_found(run(full, slow, [](int) { return 300; })), "collection");
}

TEST(ReportDiagnosis, AProgramThatEndsLetsGoOfItsLeak) {
  EXPECT_EQ(kinds_found(run(full, millisecond, [](int i) { return i < 38 ? 100 + 20 * i : 10; })), "leak");
  // Had it gone on for long with little, its memory would not have been lost.
  EXPECT_EQ(kinds_found(run(full, millisecond, [](int i) { return i < 25 ? 100 + 30 * i : 10; })), "");
}

TEST(ReportDiagnosis, ACreepAfterLoadingIsALeakOnlyIfItStandsOutFromTheWavering) {
  const auto wavering_by = [](int megabytes) {
    return run(full, millisecond,
               [=](int i) { return std::min(100 + 100 * i, 450) + 4 * i + (i % 2 == 0 ? megabytes : 0); });
  };
  EXPECT_EQ(kinds_found(wavering_by(0)), "leak");
  EXPECT_EQ(kinds_found(wavering_by(60)), "");
}

TEST(ReportDiagnosis, GrowthThatNoOldCollectionTestedIsOnlySuspected) {
  const Finding finding = first_finding(run(young, millisecond, [](int i) { return 20 * i; }));
  EXPECT_EQ(finding.kind, "leak");
  EXPECT_TRUE(contains(finding.evidence, "cannot tell"));
  EXPECT_TRUE(contains(finding.advice, "GC.run"));
}

TEST(ReportDiagnosis, EachOtherCauseComesFirst) {
  const std::string quiet = run(g1_young, millisecond, low);
  const auto then = [&](const char* name, Nanos duration) {
    return quiet + pause_line(50 * second, 40, name, 900, 100, duration);
  };
  const std::pair<std::string, const char*> cases[] = {
      {then("Full (G1 Compaction Pause)", 100 * millisecond), "fell_behind"},
      {header("Shenandoah") + pause_line(second, 1, "Degenerated GC (Mark)", 900, 100, millisecond),
       "fell_behind"},
      {"[1.000s][info][gc] Allocation Stall (main) 263.000ms\n", "fell_behind"},
      {run("Young (Concurrent Start) (G1 Humongous Allocation)", millisecond, low), "large_objects"},
      {then("Full (System.gc())", 100 * millisecond), "explicit_collections"},
      {"[1.000s][info][gc] GC(1) Garbage Collection (System.gc()) 50M(39%)->6M(5%)\n",
       "explicit_collections"},
      {then("Full (Heap Inspection Initiated GC)", 100 * millisecond), "full_collections"},
      {run("Full (Metadata GC Threshold)", 50 * millisecond, low), "class_metadata"},
      {then(g1_young, 9 * second) + "GC(40) User=0.08s Sys=0.02s Real=9.00s\n", "stalled_machine"},
      {then(g1_young, 9 * second) + "GC(40) User=0.50s Sys=17.00s Real=9.00s\n", "stalled_machine"},
      {then(g1_young, 9 * second) + "GC(40) User=35.00s Sys=0.10s Real=9.00s\n", "collection"}};
  for (const auto& [log, kind] : cases) {
    const Finding finding = first_finding(log);
    EXPECT_EQ(finding.kind, kind) << finding.evidence;
    EXPECT_FALSE(finding.citations.empty()) << kind;
  }
}

TEST(ReportDiagnosis, FindingsAreRankedByTheTimeThatTheyExplain) {
  const auto log = [](Nanos reach) {
    return pause_line(second, 1, "Full (System.gc())", 9, 5, second) +
           one_line("G1CollectFull", reach, second);
  };
  EXPECT_EQ(kinds_found(log(2 * second)), "slow_to_reach explicit_collections");
  EXPECT_EQ(kinds_found(log(second / 2)), "explicit_collections slow_to_reach");
}

TEST(ReportDiagnosis, OneCallIsCountedOnceHoweverItIsLogged) {
  const std::string parallel = pause_line(second, 1, "Young (System.gc())", 9, 5, millisecond) +
                               pause_line(second, 2, "Full (System.gc())", 5, 5, millisecond);
  const std::string shenandoah =
      "Trigger: Explicit GC request (System.gc())\nGC(1) Pause Init Mark 0.100ms\nGC(1) Pause Final Mark "
      "0.100ms\n"
      "Trigger: Learning 1 of 5\nGC(2) Pause Init Mark 0.100ms\n";
  const std::string z =
      "GC(1) Major Collection (System.gc())\nGC(1) Y: Pause Mark Start 0.010ms\nGC(1) Major Collection "
      "(System.gc()) 9M(9%)->5M(5%) 0.010s\n";
  for (const std::string& log : {parallel, shenandoah, z})
    EXPECT_TRUE(contains(first_finding(log).evidence, "1 call of")) << log;
}

TEST(ReportDiagnosis, AdviceNamesOnlyWhatExistsAndIsNotInUse) {
  const auto fits = [](const std::string& log, const char* wanted, const char* unwanted) {
    const std::string advice = first_advice(log);
    EXPECT_TRUE(contains(advice, wanted) && !contains(advice, unwanted)) << advice;
  };
  const std::string call = pause_line(second, 1, "Full (System.gc())", 9, 5, second);
  fits(header("G1") + call, "+ExplicitGCInvokesConcurrent", "DisableExplicitGC");
  fits(header("Serial") + call, "+DisableExplicitGC", "InvokesConcurrent");
  const std::string long_pauses = run(g1_young, 400 * millisecond, low);
  fits(header("G1") + long_pauses, "UseZGC", "UseG1GC");
  fits(header("G1", "11.0.2") + long_pauses, "MaxGCPauseMillis", "ZGC");
  fits(run("Young (In Place) (Allocation Failure)", 400 * millisecond, low), "-Xmn", "-XX:+Use");
  const std::string stall = "[1.000s][info][gc] Allocation Stall (main) 263.000ms\n";
  fits(header("The Z Garbage Collector") + stall, "+ZGenerational", "UseZGC");
  fits(header("The Z Garbage Collector", "25") + stall, "SoftMaxHeapSize", "ZGenerational");
  const std::string failure =
      "1.000: [GC [ParNew: 8K->8K(9K), 0.1 secs][CMS (concurrent mode failure): 9K->2K(21K), 1.0 secs] "
      "17K->2K(30K), 1.1 secs]\n";
  fits(failure, "+UseCMSInitiatingOccupancyOnly", "-Xlog");
  fits("CommandLine flags: -XX:CMSInitiatingOccupancyFraction=80 -XX:+UseCMSInitiatingOccupancyOnly\n" +
           failure,
       "lower", "OccupancyOnly");
}

}  // namespace
}  // namespace fermata::report
