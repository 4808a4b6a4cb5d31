// Puts into sentences what the reader of a log skipped, merged or could not use.
#include "analysis/reading_notes.hpp"

#include <fmt/core.h>

namespace fermata::report {
namespace {

void add_notes_on_jvm(std::vector<std::string>& notes, const Summary& summary) {
  const JvmFacts& jvm = summary.jvm;
  if (jvm.is_mixed()) {
    notes.emplace_back(
        "The log keeps jumping back into the middle of a run, so it mixes the lines of several JVMs or is "
        "out of "
        "order. The counts hold, but rates, shares of the time and the live set are left out. Split it by "
        "JVM, "
        "or add the decorator pid to -Xlog.");
  } else if (summary.runs > 1) {
    notes.push_back("The log spans " + format_count(summary.runs - 1, "restart") +
                    ". The time between runs is left out.");
  }
  if (jvm.clock_steps_back > 0)
    notes.push_back("The clock steps back " + format_count(jvm.clock_steps_back, "time") +
                    ": it was set back, or the lines there are repeated or out of order.");
  if (jvm.stray_pauses > 0)
    notes.push_back(fmt::format(
        "Not counted as stops, since their safepoint lines are missing: {} of the collector, of up to {}.",
        format_count(jvm.stray_pauses, "pause"), format_duration(jvm.longest_stray_pause.total)));
  if (summary.count() == 0 && summary.has_events())
    notes.emplace_back(
        "This log has the collector's cycles and stalls, but not its pauses. -Xlog:gc* adds them.");
  if (const int64_t rows = summary.count(Form::millisecond_table); rows > 0) {
    notes.push_back("A statistics table, which rounds down to whole milliseconds, is the only source for " +
                    format_count(rows, "stop") + ".");
    if (summary.count(Form::stopped_line) > 0)
      notes.back() += " No \"threads were stopped\" line matched them, so they are counted separately.";
  }
}

}  // namespace

std::vector<std::string> notes_on_lost_data(const LogFacts& log) {
  std::vector<std::string> notes;
  if (log.unreadable_lines > 0)
    notes.push_back(format_count(log.unreadable_lines, "line") + " about a pause could not be read.");
  if (log.overlong_lines > 0)
    notes.push_back("Skipped " + format_count(log.overlong_lines, "line") + " over 1 MB.");
  for (const std::string& file : log.truncated_files)
    notes.push_back("The data of " + file + " breaks off; what comes before the break was read.");
  for (const std::string& file : log.unrecognized_files)
    notes.push_back("Nothing in " + file + " looks like a JVM's log.");
  return notes;
}

std::vector<std::string> reading_notes(const Summary& summary) {
  const LogFacts& log = summary.log;
  std::vector<std::string> notes = notes_on_lost_data(log);
  for (const std::string& file : log.reversed_files)
    notes.push_back(file + " has its newest line first, and was read from its end.");
  if (log.duplicates > 0)
    notes.push_back("Left out " + format_count(log.duplicates, "line") + " that repeated another.");
  if (log.is_unaligned)
    notes.emplace_back(
        "The stops and the collections are in files that share no clock. They were taken for the same "
        "pauses, "
        "and only the stops are counted.");
  if (log.has_recording)
    notes.emplace_back(
        "A recording has every pause of the collector, but other stops only above its thresholds.");
  if (!summary.jvms.empty())
    notes.push_back("The log holds " + format_count(std::ssize(summary.jvms), "JVM") +
                    ". Each was read on its own.");
  for (const Summary& jvm : summary.each_jvm()) {
    const size_t first = notes.size();
    add_notes_on_jvm(notes, jvm);
    for (size_t index = first; index < notes.size() && !summary.jvms.empty(); ++index)
      notes[index].insert(0, jvm.jvm.label + ": ");
  }
  return notes;
}

}  // namespace fermata::report
