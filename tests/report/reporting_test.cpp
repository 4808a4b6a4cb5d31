// The statistics, the findings drawn from them, and how they are shown.
#include <fcntl.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "diagnosis/findings.hpp"
#include "output/progress_bar.hpp"
#include "output/reports.hpp"
#include "sample_logs.hpp"

namespace fermata::report {
namespace {

TEST(ReportStatistics, PercentilesAgreeWithSorting) {
  std::mt19937_64 random(1);
  for (const size_t count : {size_t{1}, size_t{100}, Distribution::exact_limit, size_t{50'000}}) {
    std::vector<Nanos> values;
    Distribution parts[3];
    for (size_t i = 0; i < count; ++i) {
      values.push_back(static_cast<Nanos>(random() >> (24 + random() % 30)));
      parts[i % 50 == 0 ? 0 : 1 + i % 2].add(values.back());
    }
    Distribution all;
    for (const Distribution& part : parts) all.merge(part);
    std::sort(values.begin(), values.end());
    EXPECT_EQ(all.max(), values.back());
    EXPECT_EQ(all.sum(), std::accumulate(values.begin(), values.end(), Nanos{0}));
    for (const size_t percent : {1, 50, 90, 99}) {
      const double exact = static_cast<double>(values[(count * percent + 99) / 100 - 1]);
      EXPECT_NEAR(all.percentile(percent / 100.0), exact,
                  count <= Distribution::exact_limit ? 0 : exact * 0.008);
    }
  }
}

TEST(ReportStatistics, ASumThatCannotBeExactIsRefused) {
  EXPECT_THROW(summarize_text(repeat(one_line("A", 0, 29 * day), 4000)), std::runtime_error);
}

TEST(ReportStatistics, ALongLogKeepsItsWorstStopOnASmallPage) {
  const std::string quiet = repeat(one_line("Quiet", 10, 1000), 30'000);
  const std::vector logs = {summarize_text(quiet + one_line("Spike", 0, 777 * millisecond) + quiet)};
  EXPECT_EQ(logs[0].worst[0].number, 30'001);
  EXPECT_LE(logs[0].timeline.slices().size(), Timeline::max_slices);
  const std::string page = html_report(logs);
  EXPECT_TRUE(contains(page, "<title>Spike: 777 ms at stop 30,001"));
  EXPECT_LT(page.size(), 500'000U);
}

TEST(ReportFindings, EachCauseIsFoundAndNoOther) {
  const Nanos slow = 250 * millisecond;
  const std::string collections = repeat(one_line("G1CollectForAllocation", 1000, 300'000), 20);
  EXPECT_EQ(kinds_found(collections), "");
  EXPECT_EQ(kinds_found(repeat(one_line("ZMarkStart", 90'000, 9000), 20)), "");
  EXPECT_EQ(kinds_found(collections + one_line("G1PauseRemark", slow, 0)), "slow_to_reach");
  EXPECT_EQ(kinds_found(collections + one_line("G1PauseRemark", 0, slow)), "collection");
  EXPECT_EQ(kinds_found(one_line("InitialMark", 0, slow) + one_line("Remark", 0, slow)), "collection");
  EXPECT_EQ(kinds_found(collections + one_line("G1CollectFull", 0, slow)), "full_collections");
  EXPECT_EQ(kinds_found(collections + one_line("HeapDumper", 0, slow)), "slow_operation");
  EXPECT_EQ(kinds_found(collections + repeat(one_line("ThreadDump", 0, 9000), 2)), "");
  EXPECT_EQ(kinds_found(collections + repeat(one_line("ThreadDump", 0, 9000), 20)), "thread_dumps");
  EXPECT_EQ(kinds_found(collections + repeat(one_line("BulkRevokeBias", 0, 9000), 20)), "bias_revocations");
  EXPECT_EQ(kinds_found(collections + repeat(one_line("Cleanup", 0, 9000), 20)), "");
  EXPECT_EQ(kinds_found(collections + repeat(one_line("Cleanup", 0, 12 * millisecond), 20)), "idle_stops");
  EXPECT_EQ(kinds_found(one_line("ShenandoahDegeneratedGC", 0, millisecond)), "fell_behind");
  EXPECT_EQ(
      kinds_found(repeat("Application time: 1.0001200 seconds\n" + stopped_line(12 * millisecond, 1000), 5)),
      "idle_stops unnamed_operations");
  EXPECT_EQ(kinds_found(repeat("Application time: 1.3001200 seconds\n" + stopped_line(9000, 1000), 5)), "");
  EXPECT_EQ(kinds_found(stopped_line(slow, 1000)), "unnamed_operations");
  EXPECT_EQ(kinds_found(R"(Safepoint "A", Reaching safepoint: 1 ns, Cleanup: 50000000 ns, )"
                        "Leaving safepoint: 50000000 ns, Total: 100000001 ns"),
            "slow_cleanup slow_to_leave");
}

TEST(ReportFindings, AdviceFitsTheJvm) {
  const std::string serial = one_line("GenCollectForAllocation", 16 * millisecond, 1000);
  EXPECT_TRUE(contains(first_advice(serial), "Run with -XX:+UseCountedLoopSafepoints"));
  EXPECT_TRUE(contains(first_advice(serial), "-XX:SafepointTimeoutDelay=8."));
  EXPECT_FALSE(contains(first_advice(one_line("G1PauseRemark", 16 * millisecond, 1000)), "CountedLoop"));
  // The timeout catches every wait of the same order as the longest.
  EXPECT_TRUE(
      contains(first_advice(serial + one_line("A", 9 * second, 0) + one_line("A", second, 0)), "Delay=500."));
  const auto fermata = find_causes(
      summarize_text(serial + R"(Last to arrive: "t" at A.b(A.java:1), off CPU, after 16000000 ns)"));
  ASSERT_EQ(fermata.size(), 2U);
  EXPECT_FALSE(contains(fermata[0].advice, "-XX"));
  EXPECT_TRUE(contains(fermata[1].evidence, "A.b(A.java:1)"));
  EXPECT_TRUE(contains(fermata[1].advice, "throttling"));
}

TEST(ReportOutput, NamesStayText) {
  const std::string log =
      one_line("<img src=x onerror=\"a\">\a\xff", 50 * millisecond, second) +
      R"(Last to arrive: "</title><script>\u001b[2J\u009b\u202e" at <script>.m(F.java:1), running, after 50000000 ns)";
  for (const size_t count : {1, 2}) {
    const std::vector logs(count, summarize_text(log));
    const std::string page = html_report(logs);
    EXPECT_FALSE(contains(page, "<img") || contains(page, "<script"));
    EXPECT_TRUE(contains(page, "&lt;img src=x onerror=&quot;a&quot;&gt;"));
    EXPECT_TRUE(contains(text_report(logs), R"(</title><script>\u001b[2J\u009b\u202e)"));
    for (const std::string& output : {page, text_report(logs), json_report(logs)})
      for (const char* raw : {"\033", "\a", "\xff", "\xc2\x9b", "\xe2\x80"})
        EXPECT_FALSE(contains(output, raw));
  }
}

TEST(ReportOutput, DamagedLogsStillGiveSoundReports) {
  const std::string clean =
      "[2026-01-01T00:00:01.000+0000][1.000s] " + one_line("A", 123'456, 654'321) +
      "[1767225602000ms] Last to arrive: \"t\\u0041\" at A.b(A.java:1), running, after 9 ns\n" +
      table_row(2 * second, "B", millisecond, 0) + "2.002: " + stopped_line(1'500'000, 1'200'000) +
      "[1767225603000ms] " + one_line("C", 0, 0) +
      pause_line(4 * second, 1, "Full (System.gc())", 900, 800, second) +
      "[4.100s] Allocation Stall (t) 12.000ms\n5.000: [GC [ParNew\n: 8K->1K(9K), 0.1 secs] 9K->2K(20K), 0.2 "
      "secs]\n";
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    std::string text = clean;
    for (int edit = 0; edit < 4; ++edit) {
      const size_t at = random() % text.size();
      switch (random() % 4) {
        case 0: text[at] = static_cast<char>(random()); break;
        case 1: text.erase(at, random() % 30); break;
        case 2: text.insert(at, random() % 14, '9'); break;
        default: text.insert(at, clean.substr(random() % clean.size(), random() % 60));
      }
    }
    const std::vector logs = {summarize_text(text + one_line("Intact", 0, 1))};
    ASSERT_TRUE(contains(text_report(logs), "Intact")) << text;
    const std::string page = html_report(logs);
    for (const char* bad_number : {"nan,", "nan\"", "inf,", "inf\"", "=\"-"})
      ASSERT_FALSE(contains(page, bad_number)) << text;
  }
}

TEST(ReportOutput, DurationsRoundIntoTheNextUnit) {
  EXPECT_EQ(format_duration(999), "999 ns");
  EXPECT_EQ(format_duration(9996), "10.0 µs");
  EXPECT_EQ(format_duration(999'600), "1.00 ms");
  EXPECT_EQ(format_duration(90 * minute), "90.0 min");
  EXPECT_EQ(format_count(1'002'003), "1,002,003");
}

// Everything that a bar writes to `writer` during a read that takes `duration`.
std::string progress_shown(int reader, int writer, Nanos duration) {
  FILE* stream = fdopen(writer, "w");
  ProgressBar(stream, 0).update(512 << 20, 1024 << 20, duration);
  std::fputc('$', stream);
  std::fflush(stream);
  std::string shown;
  for (char byte = 0; read(reader, &byte, 1) == 1 && byte != '$';) shown += byte;
  std::fclose(stream);
  return shown;
}

TEST(ReportOutput, ProgressShowsOnlyOnLongReadsAtATerminal) {
  const auto at_a_terminal = [](Nanos duration) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    EXPECT_EQ(unlockpt(terminal), 0);
    std::string shown = progress_shown(terminal, open(ptsname(terminal), O_WRONLY | O_NOCTTY), duration);
    close(terminal);
    return shown;
  };
  EXPECT_EQ(at_a_terminal(second), "\r\033[KReading 512 MB [###############               ] 50%\r\033[K");
  EXPECT_EQ(at_a_terminal(millisecond), "");
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  EXPECT_EQ(progress_shown(ends[0], ends[1], second), "");
  close(ends[0]);
}

}  // namespace
}  // namespace fermata::report
