// Puts into sentences what the reader of a log skipped, merged or could not use.
#include "analysis/reading_notes.hpp"

namespace fermata::report {

std::vector<std::string> notes_on_lost_data(const LogFacts& log) {
  std::vector<std::string> notes;
  if (log.unreadable_lines > 0)
    notes.push_back(format_count(log.unreadable_lines, "safepoint line") + " could not be read.");
  if (log.overlong_lines > 0)
    notes.push_back("Skipped " + format_count(log.overlong_lines, "line") + " over 1 MB.");
  for (const std::string& file : log.truncated_files)
    notes.push_back("The gzip data of " + file + " breaks off; what comes before the break was read.");
  for (const std::string& file : log.unrecognized_files)
    notes.push_back("Nothing in " + file + " looks like a JVM's log.");
  return notes;
}

std::vector<std::string> reading_notes(const Summary& summary) {
  const LogFacts& log = summary.log;
  std::vector<std::string> notes = notes_on_lost_data(log);
  if (summary.timeline.runs() > 1)
    notes.push_back("The log spans " + format_count(summary.timeline.runs() - 1, "restart") +
                    ". The time between runs is left out.");
  if (log.duplicates > 0)
    notes.push_back("Left out " + format_count(log.duplicates, "line") +
                    " that a stop's own line makes redundant.");
  if (const int64_t rows = summary.count(Form::millisecond_table); rows > 0) {
    notes.push_back("A statistics table, which rounds down to whole milliseconds, is the only source for " +
                    format_count(rows, "stop") + ".");
    if (summary.count(Form::stopped_line) > 0)
      notes.back() += " No \"threads were stopped\" line matched them, so they are counted separately.";
  }
  return notes;
}

}  // namespace fermata::report
