// Aligns each JVM's table with the lines. Rows in whole milliseconds resemble many lines, so no single
// resemblance counts: a table is merged only if it follows the lines nearly throughout.
#include "log/table_merger.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

namespace fermata::report {
namespace {

using State = TableMerger::State;
using Entries = std::span<TableMerger::Entry* const>;

// HotSpot prints its table every 300 stops by default; this many entries wait for the next batch.
constexpr size_t kept_for_next_batch = 2048;
// A row cuts each of its three parts down to whole milliseconds, and its clock is not the line's.
constexpr Nanos slack = 3 * millisecond;

Nanos clock_slack(const Stop& row) { return slack + uptime_error_of_table(row.time.uptime); }

bool times_agree(const Stop& row, const Stop& line) {
  if (row.time.uptime == unknown || line.time.uptime == unknown) return true;
  return row.time.uptime <= line.time.uptime + clock_slack(row) &&
         row.uptime_at_end() + clock_slack(row) >= line.time.uptime - line.total;
}

bool could_pair(const Stop& row, const Stop& line) {
  return row.form == Form::millisecond_table && line.form == Form::stopped_line && times_agree(row, line);
}

bool resembles(const Stop& row, const Stop& line) {
  if (row.form == Form::nanosecond_table) return line.form == Form::one_line && row.total == line.total;
  if (!could_pair(row, line) || row.total > line.total + millisecond) return false;
  if (line.phases[reaching] == unknown) return line.total < row.total + slack;
  const Nanos excess = line.phases[reaching] - row.phases[reaching];
  return excess > -millisecond / 2 && excess < 3 * millisecond / 2;
}

// A row also times the wait for concurrent collector threads, which its line leaves out. Such a row is
// known by its place: the rows after it resemble the lines after this one.
bool fits_in_place(Entries rows, Entries lines) {
  if (!could_pair(rows[0]->stop, lines[0]->stop)) return false;
  for (size_t ahead = 1; ahead < std::min({rows.size(), lines.size(), size_t{4}}); ++ahead)
    if (!resembles(rows[ahead]->stop, lines[ahead]->stop)) return false;
  return true;
}

// Under JDK 8's flags and -Xlog together, Fermata writes each stop in JDK 8's forms and then exactly.
bool is_rounded_copy(const Stop& rounded, const Stop& exact) {
  const Nanos excess = exact.total - rounded.total;
  if (rounded.form == Form::millisecond_table)
    return rounded.operation == exact.operation && excess >= 0 && excess < slack;
  constexpr Nanos last_digit = 100;
  return std::abs(excess) < last_digit &&
         std::abs(exact.phases[reaching] - rounded.phases[reaching]) < last_digit;
}

struct Pair {
  size_t row;
  size_t line;
};

// Pairs rows with lines in order. Either may have gaps: a table can list only the slow stops, and
// rotation can have removed the first lines. `budget` bounds the search between unrelated logs.
std::vector<Pair> align(Entries rows, Entries lines, int64_t& budget) {
  std::vector<Pair> pairs;
  Nanos earliest = INT64_MAX;
  for (const auto* line : lines) earliest = std::min(earliest, line->stop.time.uptime - line->stop.total);
  budget -= std::ssize(lines);
  size_t next = 0;
  for (size_t row = 0; row < rows.size() && next < lines.size() && budget > 0; ++row) {
    const Stop& stop = rows[row]->stop;
    if (stop.time.uptime != unknown && stop.uptime_at_end() + clock_slack(stop) < earliest) continue;
    size_t line = next;
    const bool has_neighbours = !pairs.empty() || std::min(rows.size() - row, lines.size() - next) > 2;
    if (!has_neighbours || !fits_in_place(rows.subspan(row), lines.subspan(next))) {
      while (line < lines.size() && !resembles(stop, lines[line]->stop)) ++line;
    }
    budget -= static_cast<int64_t>(line - next);
    if (line == lines.size()) continue;
    pairs.push_back({row, line});
    next = line + 1;
  }
  return pairs;
}

// Merges one JVM's rows if they are the same stops as some of `lines`, and moves `lines` past those.
void merge_table(Entries rows, Entries& lines, int64_t& budget) {
  TableMerger::Entry* exit_row = rows.back()->state == State::exit_row ? rows.back() : nullptr;
  if (exit_row != nullptr) rows = rows.first(rows.size() - 1);
  if (!rows.empty()) {
    const std::vector<Pair> pairs = align(rows, lines, budget);
    if (pairs.empty() || 5 * pairs.size() < 4 * std::min(rows.size(), lines.size())) return;
    for (const auto [row, line] : pairs) {
      Stop& kept = lines[line]->stop;
      if (kept.operation == unnamed_operation) kept.operation = rows[row]->stop.operation;
      if (!kept.time.is_known() && rows[row]->stop.time.uptime != unknown) {
        kept.time.uptime = rows[row]->stop.uptime_at_end();
        kept.moment = rows[row]->stop.moment;
      }
      lines[line]->state = State::paired_line;
    }
    // The lines cover this whole stretch, including any row in it that found no partner.
    for (size_t row = pairs.front().row; row <= pairs.back().row; ++row) rows[row]->state = State::dropped;
    lines = lines.subspan(pairs.back().line + 1);
  }
  if (exit_row != nullptr) exit_row->state = State::dropped;
}

}  // namespace

void TableMerger::add_pause(const Stop& pause) {
  if (held_.size() == window_ + kept_for_next_batch) release(0);
  if (held_.empty())
    sink_.add(pause);
  else
    held_.push_back({pause, State::pause});
}

void TableMerger::add(const Stop& stop) {
  if (held_.size() == window_ + kept_for_next_batch) release(kept_for_next_batch);
  (is_table(stop.form) ? has_rows_ : has_lines_) = true;
  held_.push_back({stop, State::single});
  if (stop.form == Form::one_line) {
    replace_rounded_copy(Form::stopped_line);
    replace_rounded_copy(Form::millisecond_table);
  }
}

// Lets the stop added last take the place of the one before, if that is the same stop in `form`.
void TableMerger::replace_rounded_copy(Form form) {
  if (held_.size() < 2) return;
  Entry& rounded = held_[held_.size() - 2];
  Entry& exact = held_.back();
  if (rounded.stop.form != form || rounded.state != State::single ||
      !is_rounded_copy(rounded.stop, exact.stop))
    return;
  if (exact.stop.culprit == no_culprit) exact.stop.culprit = rounded.stop.culprit;
  rounded = exact;
  held_.pop_back();
  ++duplicates_;
}

void TableMerger::mark_exit_row() { held_.back().state = State::exit_row; }

void TableMerger::merge() {
  std::vector<Entry*> rows;
  std::vector<Entry*> lines;
  for (Entry& entry : held_) {
    if (entry.state == State::paired_line)
      lines.clear();  // Later rows cannot belong to earlier lines.
    else if (entry.state != State::dropped && entry.state != State::pause)
      (is_table(entry.stop.form) ? rows : lines).push_back(&entry);
  }
  Entries unpaired = lines;
  int64_t budget = 256 * std::ssize(held_);
  for (size_t begin = 0, end = 1; end <= rows.size() && budget > 0; ++end) {
    const Entry& last = *rows[end - 1];
    if (end < rows.size() && last.state != State::exit_row && rows[end]->stop.form == last.stop.form &&
        rows[end]->stop.time.uptime >= last.stop.time.uptime)
      continue;
    merge_table(Entries(rows).subspan(begin, end - begin), unpaired, budget);
    begin = end;
  }
}

void TableMerger::release(size_t keep) {
  if (has_rows_ && has_lines_) merge();
  const auto end = held_.end() - static_cast<ptrdiff_t>(keep);
  for (auto entry = held_.begin(); entry != end; ++entry) {
    if (entry->state == State::dropped)
      ++duplicates_;
    else
      sink_.add(entry->stop);
  }
  held_.erase(held_.begin(), end);
}

}  // namespace fermata::report
