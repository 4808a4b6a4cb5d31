// Every collector's lines, in every release's form, must give the right pauses, sizes and rates.
#include <gtest/gtest.h>

#include "sample_logs.hpp"

namespace fermata::report {
namespace {

constexpr Bytes kilobyte = 1024;

struct Case {
  const char* log;
  const char* operation;
  Nanos pause;
  Bytes after;
  Collector collector;
};

void expect_one_pause(const Case& expected) {
  for (const char* prefix : {"", "app-1  | ", "Dec 12 08:20:45 host java[812]: ", "some prefix: "}) {
    // OpenJ9's elements are found only at the start of a line, or after a known prefix.
    if (expected.collector == Collector::openj9 && prefix[0] == 's') continue;
    const std::string log = prefix + replace_all(expected.log, "\n", std::string("\n") + prefix) + "\n";
    const Summary summary = summarize_text(log);
    ASSERT_EQ(summary.count(), 1) << log;
    EXPECT_EQ(summary.log.unreadable_lines, 0) << log;
    EXPECT_EQ(summary.operations[0].name, expected.operation) << log;
    EXPECT_EQ(summary.all.total.sum(), expected.pause) << log;
    EXPECT_EQ(summary.collector.last_after, expected.after) << log;
    EXPECT_EQ(summary.jvm.runtime.collector, expected.collector) << log;
  }
}

TEST(ReportCollectors, UnifiedPausesAreRead) {
  using enum Collector;
  for (const Case& expected : std::initializer_list<Case>{
           {"[0.1s][info][gc,start] GC(1) Pause Young (Normal) (G1 Evacuation Pause)\n"
            "[0.2s][info][gc] GC(1) Pause Young (Normal) (G1 Evacuation Pause) 24M->4M(256M) 3,500ms",
            "Pause Young (Normal) (G1 Evacuation Pause)", 3'500'000, 4 * megabyte, g1},
           {"GC(1) To-space exhausted\nGC(1) Pause Mixed (G1 Evacuation Pause) 9M->9M(9M) 1.000ms",
            "Pause Mixed (Evacuation Failure) (G1 Evacuation Pause)", millisecond, 9 * megabyte, g1},
           {"[1.0s] GC(2) y: Pause Mark Start 0.012ms", "y: Pause Mark Start", 12'000, unknown, z},
           {"[1.0s] GC(2) Pause Init Mark (unload classes) 0.042ms\n[1.0s] Pause Init Mark (G)     169 us",
            "Pause Init Mark (unload classes)", 42'000, unknown, shenandoah},
           {"[1.0s] GC(2) Pause Young (In Place) (Allocation Failure) 8M->8M(9M) 0.100ms",
            "Pause Young (In Place) (Allocation Failure)", 100'000, 8 * megabyte, fermata},
           // Up to JDK 12, the young pause includes the full one.
           {"[1.0s] GC(5) Pause Full (Allocation Failure) 99M->33M(150M) 9.509ms\n"
            "[1.0s] GC(4) Pause Young (Allocation Failure) 99M->33M(150M) 9.590ms",
            "Pause Full (Allocation Failure)", 9'590'000, 33 * megabyte, unidentified}})
    expect_one_pause(expected);
}

TEST(ReportCollectors, BracketedPausesAreReadHoweverTheyAreBroken) {
  using enum Collector;
  for (const Case& expected : std::initializer_list<Case>{
           {"1.000: [GC 900K->100K(2000K), 0.0100000 secs]", "Pause Young", 10'000'000, 100 * kilobyte,
            unidentified},
           {"1,000: [GC (Allocation Failure) 1,000: [DefNew: 800K->10K(900K), 0,001 secs] 900K->200K(2000K), "
            "0,002 secs]",
            "Pause Young (Allocation Failure)", 2'000'000, 200 * kilobyte, serial},
           {"1.000: #3: [Full GC (System.gc()) [PSYoungGen: 8K->0K(9K)] [ParOldGen: 5K->7K(20K)] "
            "13K->7K(29K), "
            "[Metaspace: 3K->3K(99K)], 0.5 secs] [Times: user=0.90 sys=0.00, real=0.50 secs]",
            "Pause Full (System.gc())", 500'000'000, 7 * kilobyte, parallel},
           {"1.000: [GC-- [PSYoungGen: 8K->8K(9K)] 20K->28K(29K), 0.3 secs]",
            "Pause Young (Promotion Failure)", 300'000'000, 28 * kilobyte, parallel},
           {"1.000: [GC1.000: [ParNew\nDesired survivor size 8 bytes, new threshold 1 (max 6)\n- age   1: 8 "
            "bytes, 8 total\n"
            ": 8K->1K(9K), 0.1 secs] 18K->12K(30K), 0.2 secs]",
            "Pause Young", 200'000'000, 12 * kilobyte, cms},
           {"1.000: [GC (Allocation Failure) [ParNew: 8K->8K(9K), 0.01 secs]1.010: [CMS1.200: "
            "[CMS-concurrent-mark: 0.1/0.2 "
            "secs] [Times: user=0.10 sys=0.00, real=0.20 secs]\n (concurrent mode failure): 20K->9K(21K), "
            "2.0 secs]"
            "[Class Histogram (after full gc):\n num #instances\n, 0.7 secs] 28K->9K(30K), [CMS Perm : "
            "5K->5K(9K)], 3.0 secs]",
            "Pause Full (Concurrent Mode Failure) (Allocation Failure)", 3 * second, 9 * kilobyte, cms},
           {"1.000: [GC (CMS Initial Mark) [1 CMS-initial-mark: 15K(21K)] 18K(30K), 0.001 secs]",
            "Pause Initial Mark (CMS Initial Mark)", millisecond, unknown, cms},
           {"1.000: [GC[YG occupancy: 1 K (9 K)]\n1.000: [GC 1.000: [ParNew: 8K->1K(9K), 0.01 secs] "
            "9K->2K(30K), 0.02 secs]\n"
            "1.020: [Rescan (parallel) , 0.01 secs][1 CMS-remark: 4K(21K)] 5K(30K), 0.04 secs]",
            "Pause Remark", 40'000'000, unknown, cms},
           {"1.000: [GC pause (G1 Evacuation Pause) (mixed) 1.000: [G1Ergonomics (CSet Construction) start, "
            "time: 1 ms]\n"
            "1.1: [SoftReference, 0 refs, 0.01 secs] (to-space exhausted), 0.25 secs]\n   [GC Worker Start "
            "(ms): Min: 1.0]\n"
            "   [Eden: 14.0M(14.0M)->0.0B(8192.0K) Survivors: 0.0B->2048.0K Heap: "
            "14.0M(64.0M)->13.5M(64.0M)]",
            "Pause Young (Mixed) (Evacuation Failure) (G1 Evacuation Pause)", 250'000'000, 27 * megabyte / 2,
            g1},
           {"1.000: [GC concurrent-mark-end, 0.5 secs]\n1.500: [GC remark 1.500: [GC ref-proc, 0.001 secs], "
            "0.004 secs]",
            "Pause Remark", 4'000'000, unknown, g1},
           {"1.000: [Pause Final Mark, start]\n1.001: [Pause Final Mark 76M->77M(128M), 0.300 ms]",
            "Pause Final Mark", 300'000, 77 * megabyte, shenandoah},
           {"<exclusive-start id=\"2\" timestamp=\"2025-12-31T15:22:46.957\">\n<sys-start "
            "reason=\"explicit\" />\n"
            "<gc-start type=\"global\">\n<mem-info free=\"10\" total=\"100\">\n<mem-info free=\"70\" "
            "total=\"100\">\n"
            "<exclusive-end id=\"9\" durationms=\"25.388\" />",
            "Pause Full (System.gc())", 25'388'000, 30, openj9}})
    expect_one_pause(expected);
}

TEST(ReportCollectors, ACutPauseIsNeverMisread) {
  for (const std::string_view line :
       {"[2.000s][info][gc] GC(2) Pause Young (Normal) (G1 Evacuation Pause) 24M->4M(256M) 13.500ms",
        "2.000: [GC (Allocation Failure) 2.000: [ParNew: 8K->1K(9K), 0.25 secs] 18K->12K(30K), 0.75 secs]"}) {
    for (size_t length = line.find("(G1") != line.npos ? line.find("24M") + 1 : line.find("[GC") + 3;
         length < line.size(); ++length) {
      const Summary summary = summarize_text(std::string(line.substr(0, length)) + "\n");
      ASSERT_EQ(summary.count(), 0) << line.substr(0, length);
      ASSERT_EQ(summary.log.unreadable_lines, 1) << line.substr(0, length);
    }
  }
}

TEST(ReportCollectors, ARemarkThatBreaksOffHoldsAtMostOnePause) {
  const Summary summary = summarize_text("1.000: [GC (CMS Final Remark) [YG occupancy: 1 K (9 K)]\n" +
                                         repeat("2.000: [GC 9K->2K(20K), 0.3 secs]\n", 5));
  EXPECT_EQ(summary.count(), 4);
  EXPECT_EQ(summary.log.unreadable_lines, 1);
}

TEST(ReportCollectors, OtherOutputIsNoPause) {
  const Summary summary = summarize_text(
      "[GC] started\n[GC Thread#0] took 3 secs]\nUsing Serializer\nGC(x) Pause 1ms\n[Full GC] ok\n");
  EXPECT_FALSE(summary.has_events());
  EXPECT_EQ(summary.log.unreadable_lines, 0);
  EXPECT_EQ(summary.jvm.runtime.collector, Collector::unidentified);
}

TEST(ReportCollectors, APauseThatAppearsBothWaysCountsOnce) {
  std::string before, after, pauses, stops, rows;
  for (int i = 1; i <= 700; ++i) {
    const std::string pause =
        pause_line(i * second, i, "Young (Allocation Failure)", 300, 100, 5 * millisecond);
    const std::string stop =
        fmt::format("[{}.000s] {}", i, one_line("GenCollectForAllocation", millisecond, 5 * millisecond));
    before += pause + stop;
    after += stop + pause;
    pauses += pause;
    stops += stop;
    rows += table_row(i * second - 6 * millisecond, "GenCollectForAllocation", millisecond, 5 * millisecond);
  }
  for (const auto& files : std::vector<std::vector<std::string>>{
           {before},
           {after},
           {pauses, stops},
           {stops, pauses},
           {pauses, rows},
           {before, stops},
           {pauses, before},
           {pauses, repeat(one_line("A", millisecond, 5 * millisecond), 700)}}) {
    const Summary summary = summarize_files(files);
    EXPECT_EQ(summary.count(), 700) << files.back().substr(0, 300);
    EXPECT_EQ(summary.all.total.sum(), 4200 * millisecond);
    EXPECT_EQ(summary.collector.count, 700);
    EXPECT_EQ(summary.jvm.stray_pauses, 0);
  }
}

TEST(ReportCollectors, AStopTakesItsPausesNameAndAStrayPauseIsKeptApart) {
  const Summary summary = summarize_text(
      pause_line(second, 1, "Young (Allocation Failure)", 9, 9, millisecond) +
      pause_line(second, 2, "Full (Ergonomics)", 9, 5, 2 * millisecond) + "[1.000s] " +
      stopped_line(4 * millisecond, 0) + pause_line(9 * second, 3, "Full (Ergonomics)", 9, 5, second));
  ASSERT_EQ(summary.count(), 1);
  EXPECT_EQ(summary.operations[0].name, "Pause Full (Ergonomics)");
  EXPECT_EQ(summary.jvm.longest_stray_pause.total, second);
}

TEST(ReportCollectors, StallsOfSeveralThreadsOverlap) {
  const Summary summary = summarize_text(
      "[1.000s][info][gc] Allocation Stall (a) 100.000ms\n[1.100s][info][gc] Relocation Stall (b (x) y) "
      "50.000ms\n"
      "[1.200s][info][gc] Allocation Stall (c) 400.000ms\n[1.200s][info][gc] GC(3) y: Relocation Stall "
      "(ZWorkerYoung#0) 9.000ms\n"
      "[2.000s][info][gc,stats]   48 of  97 ms ( 49.8%): main\n[2.000s][info][gc,stats]   48 of  97 ms ( "
      "49.8%): <total>\n");
  EXPECT_EQ(summary.collector.all_stalls().count(), 4);
  EXPECT_EQ(summary.collector.all_stalls().sum(), 598 * millisecond);
  EXPECT_EQ(summary.collector.stalled, 448 * millisecond);
  EXPECT_EQ(summary.count(), 0);
}

TEST(ReportCollectors, RatesComeFromTheSizes) {
  std::string plain, detailed;
  for (int i = 0; i < 10; ++i) {
    const std::string pause =
        pause_line((i + 1) * second, i, "Young (Allocation Failure)", 10 * i + 200, 10 * i + 10, millisecond);
    plain += pause;
    detailed += fmt::format(
        "GC({0}) Tenured: 0K(9K)->8192K(9K)\n{1}GC({0}) User=0.03s Sys=0.01s Real=0.02s\n", i, pause);
  }
  const Summary estimated = summarize_text(plain), exact = summarize_text(detailed);
  EXPECT_DOUBLE_EQ(estimated.per_second(estimated.collector.allocated), 200 * megabyte);
  EXPECT_EQ(estimated.collector.promoted, 100 * megabyte);
  EXPECT_TRUE(estimated.collector.is_promotion_estimated);
  EXPECT_EQ(exact.collector.promoted, 80 * megabyte);
  EXPECT_EQ(exact.collector.user_time, 300 * millisecond);
  EXPECT_EQ(exact.collector.real_time, 200 * millisecond);
  EXPECT_EQ(
      summarize_text("[GC [PSYoungGen: 800K->100K(900K)] 1000K->350K(2000K), 0.1 secs]\n").collector.promoted,
      50 * kilobyte);
}

}  // namespace
}  // namespace fermata::report
