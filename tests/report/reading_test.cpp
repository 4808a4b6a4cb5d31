// Every form of log, clean and damaged, must give the right stops.
#include <gtest/gtest.h>

#include "input/chunk_reader.hpp"
#include "log/names.hpp"
#include "sample_logs.hpp"

namespace fermata::report {
namespace {

Stop only_stop(const std::string& text) {
  const Summary summary = summarize_text(text);
  EXPECT_EQ(summary.count(), 1) << text;
  EXPECT_EQ(summary.log.unreadable_lines, 0) << text;
  return summary.worst.at(0).stop;
}

std::string timeout_warning(std::string_view thread) {
  return fmt::format(
      "# SafepointSynchronize::begin: Timeout detected:\n"
      "# \"{}\" #12 daemon prio=5 os_prio=0 tid=0x7f nid=0x1d runnable\n"
      "# SafepointSynchronize::begin: (End of list)\n",
      thread);
}

TEST(ReportForms, GiveTheirPhasesExactly) {
  struct Case {
    const char* line;
    Nanos total;
    Phases phases;
  };
  const Case cases[] = {
      {"Total time for which application threads were stopped: 0,0292120 seconds",
       29'212'000,
       {-1, -1, -1, -1}},
      {"Total time for which application threads were stopped: 12.0000003 seconds, Stopping threads took: "
       "0.0000001 seconds",
       12'000'000'300,
       {100, -1, 12'000'000'200, -1}},
      {"0,051: no vm operation   [       8          1       1    ]      [    15     0    16     2     3    ] "
       " 1",
       21'000'000,
       {16'000'000, 2'000'000, 3'000'000, -1}},
      {"   0.357: RevokeBias     [        8      0      0 ][             0       0       1       0       4 ] "
       "   0",
       5'000'000,
       {1'000'000, 0, 4'000'000, -1}},
      {"155623.484: RevokeBias [ 1595 0 0 ] [ 0 0 127 7 0 ]  0",
       134'000'000,
       {127'000'000, 7'000'000, 0, -1}},
      {"9.000: HeapDumper   [       8          1       1    ]      [     0     0     1     2123456    ]  1",
       123'459'000'000,
       {1'000'000, 2'000'000, 123'456'000'000, -1}},
      {"ThreadDump   [             12               1 ][         100      20     3   123 ]    1",
       123,
       {100, 20, 3, -1}},
      {"ThreadDump   [             12               1 ][         100      3   103 ]    1",
       103,
       {100, -1, 3, -1}},
      {R"(Safepoint "A", Time since last: 9 ns, Reaching safepoint: 1 ns, At safepoint: 2 ns, Total: 3 ns)",
       3,
       {1, -1, 2, -1}},
      {R"(Safepoint "A", Time since last: 123456789012345 ns, Reaching safepoint: 12345678 ns, Cleanup: 2 ns, )"
       "At safepoint: 123456789 ns, Leaving safepoint: 4 ns, Total: 135802473 ns",
       135'802'473,
       {12'345'678, 2, 123'456'789, 4}},
      {R"(Safepoint "A", Time since last: 9 ns, Reaching safepoint: 1 ns, Some later field: 7 ns, At safepoint: 2 ns, )"
       "Leaving safepoint: 4 ns, Total: 14 ns, Threads: 1 runnable, 11 total",
       14,
       {1, -1, 2, 4}},
  };
  for (const Case& expected : cases) {
    const Stop stop = only_stop(expected.line);
    EXPECT_EQ(stop.total, expected.total) << expected.line;
    EXPECT_EQ(stop.phases, expected.phases) << expected.line;
  }
}

TEST(ReportForms, Jdk11LinesJoinIntoOneStop) {
  const Summary summary = summarize_text(
      "Application time: 0.5000000 seconds\nEntering safepoint region: RevokeBias\n"
      "Leaving safepoint region\n" +
      stopped_line(3000, 1000) + stopped_line(2000, 1000));
  ASSERT_EQ(summary.count(), 2);
  EXPECT_EQ(summary.operations[0].name, "RevokeBias");
  EXPECT_EQ(summary.worst[0].stop.since_last, second / 2);
  EXPECT_FALSE(summary.operations[1].is_named);
}

TEST(ReportForms, DecoratorsAndPrefixesGiveTheTime) {
  constexpr Nanos wall = 1'709'251'200'250 * millisecond;  // date -d 2024-03-01T00:00:00.250Z +%s%3N
  constexpr Nanos uptime = 1500 * millisecond;
  struct Case {
    const char* prefix;
    Nanos uptime;
    Nanos wall;
  };
  for (const Case& expected : std::initializer_list<Case>{
           {"", unknown, unknown},
           {"[1.500s][info][safepoint] ", uptime, unknown},
           {"[1,500s][info   ][safepoint   ] ", uptime, unknown},
           {"[1500ms] ", uptime, unknown},
           {"[595800740248ns][1500000000ns][host][6746][6749] ", uptime, unknown},
           {"[1709251200250ms][1500ms] ", uptime, wall},
           {"[2024-02-29T18:30:00.250-0530][1.500s] ", uptime, wall},
           {"2024-03-01T01:00:00.250+0100: 1,500: ", uptime, wall},
           {"2024-03-01T00:00:00.250+0000: ", unknown, wall},
           {"2024-03-01T00:00:00.250+0000: 1.5001.500: ", unknown, wall},
           {"2024-03-01T00:00:00.250000000Z stdout F [1.500s][info][safepoint] ", uptime, wall},
           {"web-1  | half a line of output[1.500s] ", uptime, unknown}}) {
    const Stop stop = only_stop(expected.prefix + stopped_line(3000, 1000));
    EXPECT_EQ(stop.time.uptime, expected.uptime) << expected.prefix;
    EXPECT_EQ(stop.time.wall, expected.wall) << expected.prefix;
  }
}

TEST(ReportForms, SurviveBeingSavedAndCopied) {
  const std::string clean = timeout_warning("worker 1") + "[1.000s] " + one_line("ThreadDump", 5, 6) +
                            "[2.000s] Entering safepoint region: Deoptimize\n[2.000s] " +
                            stopped_line(3000, 1000);
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char byte : clean) {
    little += {byte, '\0'};
    big += {'\0', byte};
  }
  const std::string docker = R"({"log":")" + replace_all(replace_all(clean, "\"", "\\\""), "\n",
                                                         "\\n\",\"stream\":\"stdout\"}\n{\"log\":\"");
  const std::string csv = "host,\"" + replace_all(replace_all(clean, "\"", "\"\""), "\n", "\"\nhost,\"");
  for (const std::string& text :
       {clean, "\xef\xbb\xbf" + clean, little, big, docker, csv, replace_all(clean, "\n", "\r\n"),
        replace_all(clean, "\n", "\r"), replace_all(clean, "\n", " \n"), replace_all(clean, " ", "\u00a0"),
        replace_all(clean, "Safepoint", "\033[01;31m\033[KSafepoint\033[m"),
        std::string(5000, '\0') + clean}) {
    const Summary summary = summarize_text(text);
    ASSERT_EQ(summary.count(), 2) << text;
    EXPECT_EQ(summary.all.total.sum(), 3011) << text;
    EXPECT_EQ(summary.operations[0].name, "Deoptimize") << text;
    EXPECT_EQ(summary.operations[1].name, "ThreadDump") << text;
    EXPECT_EQ(summary.culprits.at(0).thread, "worker 1") << text;
    EXPECT_EQ(summary.timeline.last_time().uptime, 2 * second) << text;
  }
}

TEST(ReportDamage, ACutLineIsCountedAndNeverMisread) {
  const std::string whole = "[0.100s] " + one_line("Whole", 1, 2);
  const std::string line = "[0.200s] " + one_line("Cut", 1234, 5678);
  for (size_t length = std::string_view("[0.200s] Safepoint \"").size(); length < line.size() - 1; ++length) {
    const std::string cut = line.substr(0, length);
    for (const std::string& text : {whole + cut, cut + whole, fmt::format("{}\n{}", cut, whole)}) {
      const Summary summary = summarize_text(text);
      ASSERT_EQ(summary.all.total.sum(), 3) << text;
      ASSERT_EQ(summary.operations[0].name, "Whole") << text;
      ASSERT_EQ(summary.log.unreadable_lines, 1) << text;
    }
  }
}

TEST(ReportDamage, OtherBrokenLinesAreCounted) {
  for (const std::string& text : std::initializer_list<std::string>{
           "[0.2s] Safep", one_line("A", 1, 2).substr(20),
           "Total time for which application threads were stopped: 0.00",
           "0.051: RevokeBias     [       8          1              1    ]      [    15   ",
           replace_all(one_line("A", 1, 2), "Total: 3", "Total: 99999999999999999999999")}) {
    const Summary summary = summarize_text(text);
    EXPECT_EQ(summary.count(), 0) << text;
    EXPECT_EQ(summary.log.unreadable_lines, 1) << text;
  }
}

TEST(ReportDamage, OtherOutputIsNotDamage) {
  const Summary summary = summarize_text(
      "Safepoint synchronization initiated. (8 threads)\nmatrix [   1   2   3 ]\n[    0.120000] booted\n"
      "# \"main\" #1 prio=5, outside any warning\nLeaving safepoint region");
  EXPECT_EQ(summary.count() + summary.log.unreadable_lines, 0);
  EXPECT_TRUE(summary.culprits.empty());
}

TEST(ReportLimits, OnlyLinesOverOneMegabyteAreSkipped) {
  const std::string stop = one_line("A", 1, 2);
  const auto line_of = [&](size_t length) { return std::string(length + 1 - stop.size(), 'x') + stop; };
  const Summary summary =
      summarize_text(stop + line_of(ChunkReader::max_line) + line_of(ChunkReader::max_line + 1) + stop +
                     line_of(5 * ChunkReader::max_line) + stop + std::string(2 << 20, 'x'));
  EXPECT_EQ(summary.count(), 4);
  EXPECT_EQ(summary.log.overlong_lines, 3);
}

TEST(ReportLimits, NamesPastTheLimitAreGatheredAndStillCounted) {
  std::string text;
  for (int i = 0; i < 6000; ++i)
    text += timeout_warning(std::to_string(i)) + one_line(std::to_string(i), 1, 2);
  const Summary summary = summarize_text(text);
  EXPECT_EQ(summary.count(), 6000);
  EXPECT_EQ(summary.operations.size(), Names::max_operations);
  EXPECT_EQ(summary.operations[0].name, "(other operations)");
  EXPECT_EQ(summary.culprits[0].thread, "(other threads)");
  EXPECT_EQ(summary.culprits[0].count, 1000);
}

TEST(ReportLimits, ChunksAreAssembledInOrder) {
  constexpr int stops = 60'000;
  std::string text;
  for (int i = 1; i <= stops; ++i) text += fmt::format("[{}ms] {}", i, one_line("A", 0, i));
  const Summary summary = summarize_text(text);
  EXPECT_EQ(summary.runs, 1);
  EXPECT_EQ(summary.all.total.sum(), int64_t{stops} * (stops + 1) / 2);
  for (const NumberedStop& worst : summary.worst) EXPECT_EQ(worst.number, worst.stop.total);
}

// One JVM's stops in both of JDK 8's forms. Every third is a ThreadDump that takes 3.2 ms.
struct TwoForms {
  TwoForms(int count, bool stamped, Nanos uptime = 0) {
    for (int i = 0; i < count; ++i) {
      const Nanos start = uptime + (i + 1) * (20 * millisecond);
      const Nanos reach = i % 7 * millisecond + 100 * microsecond;
      const Nanos work = i % 3 == 0 ? 3200 * microsecond : 200 * microsecond;
      const double start_as_float = static_cast<float>(ratio(start, second));
      rows.push_back(table_row(static_cast<Nanos>(start_as_float * second),
                               i % 3 == 0 ? "ThreadDump" : "RevokeBias", reach, work));
      lines.push_back((stamped ? fmt::format("{:.3f}: ", ratio(start + reach + work, second)) : "") +
                      stopped_line(reach + work, reach));
      total += reach + work;
    }
  }

  std::string in_batches_of(size_t batch) const {
    std::string text;
    std::string waiting;
    for (size_t i = 0; i < rows.size(); ++i) {
      waiting += rows[i];
      if ((i + 1) % batch == 0) text += std::exchange(waiting, "");
      text += lines[i];
    }
    return text + waiting + table_row(400 * day, "no vm operation", 0, 0) +
           "    0 VM operations coalesced during safepoint\n";
  }

  void expect_counted_once(const Summary& summary, int runs = 1) const {
    EXPECT_EQ(summary.count(), runs * std::ssize(rows));
    EXPECT_EQ(summary.all.total.sum(), runs * total);
    ASSERT_EQ(summary.operations.size(), 2U);
    for (const OperationTimes& operation : summary.operations)
      EXPECT_EQ(operation.phases[operating].max(),
                (operation.name == "ThreadDump" ? 3200 : 200) * microsecond);
  }

  std::vector<std::string> rows;
  std::vector<std::string> lines;
  Nanos total = 0;
};

std::string join(const std::vector<std::string>& lines, size_t from = 0) {
  std::string text;
  for (size_t i = from; i < lines.size(); ++i) text += lines[i];
  return text;
}

TEST(ReportTwoForms, CountOnceWhereverTheTableStands) {
  for (const bool stamped : {false, true}) {
    const TwoForms log(12'000, stamped);
    for (const size_t batch : {1, 7, 300}) log.expect_counted_once(summarize_text(log.in_batches_of(batch)));
    log.expect_counted_once(summarize_text(repeat(log.in_batches_of(300), 2)), 2);
    log.expect_counted_once(summarize_files({join(log.lines), join(log.rows)}));
  }
}

TEST(ReportTwoForms, TheTablesCoarseClockIsNeitherAMismatchNorARestart) {
  for (const Nanos uptime : {2 * day, 45 * day}) {
    const TwoForms log(600, true, uptime);
    log.expect_counted_once(summarize_text(log.in_batches_of(300)));
    EXPECT_EQ(summarize_text(join(log.rows)).runs, 1);
  }
}

TEST(ReportTwoForms, ATableOfSomeStopsDoesNotGiveARate) {
  const TwoForms log(100, false);
  const Summary summary = summarize_text(join(log.lines) + log.rows[3] + log.rows[4] + log.rows[5]);
  EXPECT_EQ(summary.count(), 100);
  EXPECT_FALSE(summary.knows_elapsed());
}

TEST(ReportTwoForms, ARowThatWaitedForCollectorThreadsStillFindsItsLine) {
  TwoForms log(50, false);
  log.rows[21] = table_row(22 * (20 * millisecond), "ThreadDump", 5 * millisecond, 3 * millisecond);
  log.expect_counted_once(summarize_text(log.in_batches_of(300)));
}

TEST(ReportTwoForms, RowsStandInForLinesLostToRotation) {
  const TwoForms log(100, true);
  const Summary summary = summarize_files({join(log.lines, 60), join(log.rows)});
  EXPECT_EQ(summary.count(Form::millisecond_table), 60);
  EXPECT_EQ(summary.count(Form::stopped_line), 40);
}

TEST(ReportTwoForms, AnotherJvmsTableIsNotMerged) {
  const TwoForms log(100, false);
  EXPECT_EQ(
      summarize_files({join(log.rows), repeat(stopped_line(300 * microsecond, 100 * microsecond), 2) +
                                           repeat(stopped_line(90 * millisecond, 80 * millisecond), 48)})
          .count(),
      150);
}

TEST(ReportTwoForms, TwoOutputsOnOneStreamCountOnce) {
  const std::string line = one_line("A", 1, 2);
  EXPECT_EQ(summarize_text("[1.000s][info] " + line + "[2026-01-01T00:00:00.000+0000] " + line).count(), 1);
  EXPECT_EQ(summarize_text("[9.000s] " + line + "[10.000s] " + line).count(), 2);
}

TEST(ReportTwoForms, FermatasLinesInJdk8sFormsGiveWayToItsExactOnes) {
  const std::string row = table_row(second, "A", 0, 10 * millisecond);
  const std::string stopped = stopped_line(10'431'847, 436);
  const std::string exact = one_line("A", 436, 10'431'411);
  for (const std::string& rounded : {row, stopped, row + stopped}) {
    const Summary summary = summarize_text(repeat(timeout_warning("late").append(rounded).append(exact), 3));
    EXPECT_EQ(summary.count(), 3) << rounded;
    EXPECT_EQ(summary.all.total.sum(), 3 * 10'431'847) << rounded;
    EXPECT_EQ(summary.worst[0].stop.culprit, 0) << rounded;
  }
  EXPECT_EQ(summarize_text(row + one_line("B", 436, 10'431'411)).count(), 2);
  EXPECT_EQ(summarize_text(stopped + one_line("A", 436, 10'432'411)).count(), 2);
}

TEST(ReportCulprits, ATimeoutBlamesTheNextStopOfTheSameJvm) {
  const Summary summary = summarize_text(
      "[1.000s] " + timeout_warning(R"(a "b" \u0041)") + "[1.100s] " + one_line("A", 90, 0) + "[1.200s] " +
      one_line("A", 80, 0) + "[1.300s] " + timeout_warning("at exit") + "[0.100s] " + one_line("A", 70, 0));
  ASSERT_EQ(summary.culprits.size(), 2U);
  EXPECT_EQ(summary.culprits[0].thread, R"(a "b" \u0041)");
  EXPECT_EQ(summary.culprits[0].max_wait, 90);
  EXPECT_EQ(summary.worst[0].stop.culprit, 0);
  EXPECT_EQ(summary.worst[1].stop.culprit, no_culprit);
  EXPECT_EQ(summary.worst[2].stop.culprit, no_culprit);
}

TEST(ReportCulprits, AreNamedInTheJvmsXmlLog) {
  const std::string xml = replace_all(timeout_warning("a &lt;b&gt; &amp;lt; \"c\""), "\"", "&quot;");
  EXPECT_EQ(summarize_text(xml).culprits.at(0).thread, "a <b> &lt; \"c\"");
}

TEST(ReportCulprits, FermataNamesTheThreadItsPlaceAndItsState) {
  const Summary summary = summarize_text(
      one_line("A", 900, 0) +
      R"([1.0s][info][safepoint] Last to arrive: "x\" at \\\u000a\ud83d\ude00" at a.B.c(B.java:12), running, after 890 ns)"
      "\n" +
      one_line("A", 800, 0) +
      R"(Last to arrive: "y\" at z, running, after 1 ns", off CPU, after 790 ns)"
      "\n" +
      one_line("A", 5, 0));
  ASSERT_EQ(summary.culprits.size(), 2U);
  EXPECT_EQ(summary.culprits[0].thread, "x\" at \\\n\U0001F600");
  EXPECT_EQ(summary.culprits[0].location, "a.B.c(B.java:12)");
  EXPECT_EQ(summary.culprits[0].running_count, 1);
  EXPECT_EQ(summary.culprits[1].thread, "y\" at z, running, after 1 ns");
  EXPECT_EQ(summary.culprits[1].location, "");
  EXPECT_EQ(summary.culprits[1].off_cpu_count, 1);
  EXPECT_EQ(summary.culprits[1].max_wait, 790);
  EXPECT_EQ(summary.worst[1].stop.culprit, 1);
  EXPECT_EQ(summary.worst[2].stop.culprit, no_culprit);
}

TEST(ReportTime, RotatedFilesAreReadOldestFirst) {
  const auto file = [](int uptime) { return fmt::format("[{}.000s] {}", uptime, one_line("A", 0, 0)); };
  const Summary summary = summarize_files({file(30), "", file(1), file(20)});
  EXPECT_EQ(summary.runs, 1);
  EXPECT_EQ(summary.coverage.elapsed(), 30 * second);
}

TEST(ReportTime, LeavesOutTheTimeBetweenRuns) {
  const std::string stop = one_line("A", 0, second / 4, 3 * second / 4);
  for (const std::string& text :
       {fmt::format("[501.000s] {0}[502.000s] {0}[1.000s] {0}", stop),
        fmt::format("[2026-01-01T00:00:01.000+0000] {0}[2026-01-01T00:00:02.000+0000] "
                    "{0}[2026-01-02T00:00:00.000+0000] {0}",
                    stop)}) {
    const Summary summary = summarize_text(text);
    EXPECT_EQ(summary.runs, 2);
    EXPECT_EQ(summary.coverage.elapsed(), 3 * second);
    EXPECT_EQ(summary.coverage.busy_share(), 0.25);
  }
  EXPECT_EQ(summarize_text(stop + stop).coverage.elapsed(), 2 * second);
  EXPECT_FALSE(summarize_text(repeat(stopped_line(3000, 1000), 3)).knows_elapsed());
}

}  // namespace
}  // namespace fermata::report
