// A log that was wrapped, mixed, reversed or copied on its way must give the clean log's result, or say why
// not.
#include <gtest/gtest.h>

#include "analysis/reading_notes.hpp"
#include "sample_logs.hpp"

namespace fermata::report {
namespace {

using Lines = std::vector<std::string>;

// Without their line breaks. Each pause comes with its stop.
Lines clean_lines(int count, Nanos uptime = 100 * second) {
  Lines lines;
  for (int i = 1; i <= count; ++i) {
    const Nanos pause = 100 * millisecond + i * microsecond, now = uptime + i * second;
    lines.push_back(pause_line(now, i, "Young (Normal) (G1 Evacuation Pause)", 300, 100, pause));
    lines.push_back(fmt::format("[{:.3f}s][info][safepoint] {}", ratio(now, second),
                                one_line("G1CollectForAllocation", 0, pause, second - pause)));
  }
  for (std::string& line : lines) line.pop_back();
  return lines;
}

std::string join(const Lines& lines, const std::string& before = "", const std::string& after = "") {
  std::string text;
  for (const std::string& line : lines) text.append(before).append(line).append(after).append("\n");
  return text;
}

std::string in_json(const std::string& text) {
  return replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), ">", "\\u003e");
}

void expect_clean_result(const Summary& summary, int count) {
  EXPECT_EQ(summary.count(), count);
  EXPECT_EQ(summary.all.total.sum(),
            count * (100 * millisecond) + Nanos{count} * (count + 1) / 2 * microsecond);
  EXPECT_EQ(summary.collector.count, count);
  EXPECT_EQ(summary.collector.allocated, static_cast<double>(200 * megabyte * (count - 1)));
  EXPECT_EQ(summary.coverage.elapsed(), count * second);
  EXPECT_EQ(summary.runs, 1);
  EXPECT_EQ(summary.log.unreadable_lines, 0);
}

bool has_note(const Summary& summary, std::string_view words) {
  return std::ranges::any_of(reading_notes(summary), [&](auto& note) { return contains(note, words); });
}

TEST(ReportArrival, WrappersChangeNothing) {
  const Lines lines = clean_lines(20);
  Lines json, nested;
  for (const std::string& line : lines) {
    json.push_back(R"({"log":")" + in_json(line) + R"(\n","stream":"stdout"})");
    nested.push_back(R"({"kubernetes": {"pod_name": "web"}, "message": ")" + in_json(json.back()) + "\"}");
  }
  for (const std::string& text :
       {join(json), join(nested), "[" + replace_all(join(json), "\n", ",") + "]", join(lines, "", "\r"),
        join(lines, "web-1  | "), join(lines, "2026-01-01T00:00:00.000000000Z stdout F "),
        join(lines, "[pod/web/app] "), join(lines, "Jan  2 03:04:05 host java[7]: "),
        join(lines, "INFO   | jvm 1    | 2026/01/01 00:00:00 | "), join(lines, "gc.log:")}) {
    SCOPED_TRACE(text.substr(0, 300));
    expect_clean_result(summarize_text(text), 20);
  }
  EXPECT_EQ(summarize_text(join(lines, "", "\r")).worst[0].stop.place.line, 40U);
}

TEST(ReportArrival, NewestFirstIsReadFromTheEnd) {
  constexpr int count = 3000;  // Several chunks.
  Lines lines = clean_lines(count);
  std::ranges::reverse(lines);
  const Summary summary = summarize_text(join(lines));
  expect_clean_result(summary, count);
  EXPECT_EQ(summary.worst[0].stop.place.line, 1U);
  EXPECT_TRUE(has_note(summary, "newest line first"));
}

std::string interleave(const std::string& first_label, const std::string& second_label,
                       std::string_view place = "") {
  const Lines one = clean_lines(20), other = clean_lines(20, 700 * second);
  const auto label = [&](const std::string& line, const std::string& text) {
    return (place.empty() ? text + line : replace_all(line, place, text + std::string(place))) + "\n";
  };
  std::string text;
  for (size_t i = 0; i < one.size(); ++i) text += label(one[i], first_label) + label(other[i], second_label);
  return text;
}

TEST(ReportArrival, LabelledJvmsAreReadApart) {
  for (const std::string& text :
       {interleave("a-1  | ", "b-1  | "), interleave("[pod/a/c] ", "[pod/b/c] "),
        interleave("Jan  2 03:04:05 h java[7]: ", "Jan  2 03:04:05 h java[8]: "),
        interleave("[71]", "[72]", "[info]"), interleave("[a][1][9]", "[b][1][9]", "[info]")}) {
    SCOPED_TRACE(text.substr(0, 300));
    const Summary summary = summarize_text(text);
    ASSERT_EQ(summary.jvms.size(), 2U);
    EXPECT_EQ(summary.count(), 40);
    for (const Summary& jvm : summary.jvms) expect_clean_result(jvm, 20);
  }
}

TEST(ReportArrival, ThreadsAreNotJvms) {
  expect_clean_result(
      summarize_text("[0.010s][5][info][gc] Using G1\n" +
                     replace_all(replace_all(join(clean_lines(20)), "[info][gc]", "[6][info][gc]"),
                                 "[info][safe", "[7][info][safe")),
      20);
}

TEST(ReportArrival, UnlabelledJvmsAreNamedAsTheCause) {
  const Summary summary = summarize_text(interleave("", ""));
  EXPECT_EQ(summary.count(), 40);
  EXPECT_FALSE(summary.knows_elapsed());
  EXPECT_TRUE(has_note(summary, "several JVMs"));
}

TEST(ReportArrival, LinesInTwoFilesCountOnce) {
  constexpr int count = 3000;
  const Lines lines = clean_lines(count);
  const auto part = [&](int from, int to) { return join({lines.begin() + from, lines.begin() + to}); };
  for (const auto& files : std::vector<Lines>{{part(0, 6000), part(0, 6000)},
                                              {part(0, 4000), part(2501, 6000)},
                                              {part(3000, 3010), part(0, 6000)},
                                              {part(0, 6000), join(lines, "x | "), part(0, 50)}})
    expect_clean_result(summarize_files(files), count);
  const std::string header = "[0.010s][info][gc] Using G1\n";
  expect_clean_result(summarize_files({header + part(0, 40), header + part(0, 6000)}), count);
  const std::string bare = one_line("A", 1, 2) + one_line("A", 3, 4) + one_line("A", 5, 6);
  EXPECT_EQ(summarize_files({bare, bare}).count(), 3);
  const std::string bracketed =
      "1.000: [GC [ParNew\n: 8K->1K(9K), 0.1 secs] 9K->2K(20K), 0.2 secs]\n2.000: [GC 9K->2K(20K), 0.3 "
      "secs]\n";
  EXPECT_EQ(summarize_files({bracketed, bracketed}).all.total.sum(), second / 2);
  // Another run of the same program has other times.
  EXPECT_EQ(summarize_files({part(0, 20), join(clean_lines(10, 100'500 * millisecond))}).runs, 2);
}

TEST(ReportArrival, AClockThatStepsBackIsNoRestart) {
  const std::string stop = one_line("A", 0, second / 4, 3 * second / 4);
  for (const char* form :
       {"[2026-01-01T00:{:02}:{:02}.000+0000] {}", "[2026-01-01T00:{0:02}:{1:02}.000+0000][9{1}.000s] {2}"}) {
    std::string text;
    for (int i = 1; i <= 6; ++i) text += fmt::format(fmt::runtime(form), i <= 3 ? 30 : 20, i, stop);
    const Summary summary = summarize_text(text);
    EXPECT_EQ(summary.runs, 1);
    EXPECT_EQ(summary.coverage.elapsed(), 6 * second);
    EXPECT_TRUE(has_note(summary, "steps back"));
  }
}

TEST(ReportArrival, ALongPauseFillsEverySliceThatItCovers) {
  const Summary summary = summarize_text("[1.000s] " + one_line("A", 0, millisecond) + "[60.000s] " +
                                         one_line("B", 0, 30 * second));
  const Timeline& timeline = summary.timeline;
  for (Nanos at = 31 * second; at < 59 * second; at += second)
    EXPECT_EQ(timeline.slices().at((at - timeline.origin()) / timeline.slice_width()).paused,
              timeline.slice_width());
}

}  // namespace
}  // namespace fermata::report
