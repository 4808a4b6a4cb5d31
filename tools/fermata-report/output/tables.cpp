// Chooses the rows and columns of each table.
#include "output/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fermata::report {
namespace {

constexpr size_t culprits_listed = 20;

std::vector<Phase> logged_phases(const Summary& summary) {
  std::vector<Phase> phases;
  for (const Phase phase : {reaching, cleanup, operating, leaving})
    if (summary.all.phases[phase].count() > 0) phases.push_back(phase);
  return phases;
}

void add_spread_columns(Table& table, std::string_view group) {
  for (const char* heading : {"Median", "99%", "Max"})
    table.columns.push_back({heading, true, std::string(group)});
}

void add_spread(std::vector<std::string>& row, const Distribution& times) {
  for (const Nanos value : {times.median(), times.p99(), times.max()}) row.push_back(format_duration(value));
}

void add_cost(std::vector<std::string>& row, const Distribution& times, const Summary& summary) {
  row.push_back(format_duration(times.sum()));
  row.push_back(format_percent(ratio(times.sum(), summary.all.total.sum())));
}

Table phase_table(const Summary& summary) {
  Table table{"By phase", {{"Phase", false}, {"Total"}, {"Share"}}};
  add_spread_columns(table, "");
  const auto add_row = [&](std::string_view name, const Distribution& times) {
    auto& row = table.rows.emplace_back(1, std::string(name));
    add_cost(row, times, summary);
    add_spread(row, times);
  };
  for (const Phase phase : logged_phases(summary)) add_row(phase_names[phase], summary.all.phases[phase]);
  add_row("Whole pause", summary.all.total);
  return table;
}

Table operation_table(const Summary& summary) {
  Table table{"By operation", {{"Operation", false}, {"Stops"}, {"Total"}, {"Share"}}};
  add_spread_columns(table, "Whole pause");
  for (const OperationTimes& operation : summary.operations) {
    auto& row = table.rows.emplace_back(std::vector{operation.name, format_count(operation.total.count())});
    add_cost(row, operation.total, summary);
    add_spread(row, operation.total);
  }
  return table;
}

Table operation_phase_table(const Summary& summary) {
  Table table{"By operation and phase", {{"Operation", false}}};
  std::vector<Phase> phases = logged_phases(summary);
  if (phases.empty() || summary.operations.size() < 2) return table;
  // It is rarely of interest, and a fourth phase would not fit a terminal.
  if (phases.size() == phase_count) std::erase(phases, cleanup);
  for (const Phase phase : phases) add_spread_columns(table, phase_names[phase]);
  for (const OperationTimes& operation : summary.operations) {
    auto& row = table.rows.emplace_back(1, operation.name);
    for (const Phase phase : phases) add_spread(row, operation.phases[phase]);
  }
  return table;
}

Table worst_table(const Summary& summary) {
  Table table{"Worst stops", {{"When", false}, {"Operation", false}, {"Pause"}}};
  const std::vector<Phase> phases = logged_phases(summary);
  for (const Phase phase : phases) table.columns.push_back({std::string(phase_names[phase])});
  if (!summary.culprits.empty()) table.columns.push_back({"Late thread", false});
  for (const NumberedStop& numbered : summary.worst) {
    const Stop& stop = numbered.stop;
    auto& row = table.rows.emplace_back(
        std::vector{time_of(numbered), summary.log.operations[stop.operation], format_duration(stop.total)});
    for (const Phase phase : phases) row.push_back(format_duration(stop.phases[phase]));
    if (!summary.culprits.empty())
      row.push_back(stop.culprit == no_culprit ? "-" : summary.log.culprits[stop.culprit].thread);
  }
  return table;
}

Table culprit_table(const Summary& summary) {
  Table table{"Late threads",
              {{"Thread", false}, {"Times late"}, {"Longest wait"}, {"Off CPU"}, {"Where", false}}};
  for (const Culprit& culprit : summary.culprits) {
    if (table.rows.size() == culprits_listed) break;
    table.rows.push_back({culprit.thread, format_count(culprit.count), format_duration(culprit.max_wait),
                          culprit.has_state() ? format_count(culprit.off_cpu_count) : "-",
                          culprit.location.empty() ? "-" : culprit.location});
  }
  return table;
}

// Without the zone and the fraction of a second.
std::string brief_time_of(const NumberedStop& numbered) {
  const std::string time = time_of(numbered);
  return numbered.stop.time.wall == unknown ? "at " + time
                                            : "on " + time.substr(0, 10) + " at " + time.substr(11, 8);
}

// A negative figure is one that the log does not give.
std::string format_change(double before, double after) {
  if (before < 0 || after < 0) return "-";
  if (before == after) return "same";
  if (before == 0) return "new";
  const double factor = after / before;
  if (factor >= 2) return fmt::format("{:.1f}× as much", factor);
  return fmt::format("{:+.1f}%", 100 * (factor - 1));
}

Table figure_comparison(const Summary& before, const Summary& after) {
  Table table{"Side by side", {{"", false}, {"Before"}, {"After"}, {"Change"}}};
  const auto add_row = [&](const std::string& label, auto one, auto other, auto format) {
    table.rows.push_back({label, one < 0 ? "-" : format(one), other < 0 ? "-" : format(other),
                          format_change(static_cast<double>(one), static_cast<double>(other))});
  };
  const auto add_times = [&](std::string_view name, const Distribution& one, const Distribution& other) {
    if (one.count() + other.count() == 0) return;
    add_row(fmt::format("{}, median", name), one.median(), other.median(), format_duration);
    add_row(fmt::format("{}, 99%", name), one.p99(), other.p99(), format_duration);
    add_row(fmt::format("{}, max", name), one.max(), other.max(), format_duration);
  };
  const auto elapsed = [](const Summary& log) {
    return log.knows_elapsed() ? log.timeline.elapsed() : unknown;
  };
  const auto share = [](const Summary& log) {
    return log.knows_elapsed() ? log.timeline.paused_share() : -1;
  };
  add_row("Time covered", elapsed(before), elapsed(after), format_duration);
  add_row("Stops", before.count(), after.count(), [](int64_t count) { return format_count(count); });
  add_row("Time paused", before.all.total.sum(), after.all.total.sum(), format_duration);
  add_row("Share of the time", share(before), share(after), format_percent);
  add_times("Pause", before.all.total, after.all.total);
  for (const Phase phase : {reaching, operating, leaving})
    add_times(phase_names[phase], before.all.phases[phase], after.all.phases[phase]);
  return table;
}

Table operation_comparison(const Summary& before, const Summary& after) {
  Table table{"Side by side, by operation", {{"Operation", false}}};
  size_t first_column = 1;
  for (const auto& [summary, group] : {std::pair(&before, "Before"), std::pair(&after, "After")}) {
    for (const char* heading : {"Stops", "Total", "Max"}) table.columns.push_back({heading, true, group});
    for (const OperationTimes& operation : summary->operations) {
      auto row = std::find_if(table.rows.begin(), table.rows.end(),
                              [&](auto& cells) { return cells[0] == operation.name; });
      if (row == table.rows.end())
        row = table.rows.insert(row, {operation.name, "0", "-", "-", "0", "-", "-"});
      (*row)[first_column] = format_count(operation.total.count());
      (*row)[first_column + 1] = format_duration(operation.total.sum());
      (*row)[first_column + 2] = format_duration(operation.total.max());
    }
    first_column = table.columns.size();
  }
  return table;
}

}  // namespace

size_t Table::group_size(size_t column) const {
  size_t size = 1;
  while (column + size < columns.size() && columns[column + size].group == columns[column].group) ++size;
  return size;
}

bool Table::has_groups() const { return group_size(0) < columns.size(); }

std::string log_name(const Summary& summary) {
  const std::vector<std::string>& files = summary.log.files;
  if (files.size() == 1) return files[0];
  return files[0] + " and " + format_count(std::ssize(files) - 1, "more file");
}

std::string time_of(const NumberedStop& numbered) {
  const Timestamp& time = numbered.stop.time;
  if (time.wall != unknown) return format_wall_clock(time);
  return time.uptime != unknown ? format_uptime(time.uptime) : "stop " + format_count(numbered.number);
}

std::vector<Figure> headline_figures(const Summary& summary) {
  if (summary.count() == 0) return {};
  const Timeline& timeline = summary.timeline;
  const Distribution& total = summary.all.total;
  const Distribution& reach = summary.all.phases[reaching];
  const bool timed = summary.knows_elapsed();
  const NumberedStop& worst = summary.worst.front();
  std::vector<Figure> figures = {
      {"Stops", format_count(summary.count()),
       timed ? format_rate(timeline.timed_count(), timeline.elapsed()) : "the log does not tell how often"},
      {"Paused", format_duration(total.sum()),
       timed ? format_percent(timeline.paused_share()) + " of " + format_duration(timeline.elapsed())
             : "in all"},
      {"99th percentile", format_duration(total.p99()), "median " + format_duration(total.median())},
      {"Longest pause", format_duration(total.max()), brief_time_of(worst)}};
  if (reach.count() > 0)
    figures.push_back(
        {"Longest to reach", format_duration(reach.max()), brief_time_of(summary.slowest_to_reach)});
  return figures;
}

std::vector<Table> tables_of(const Summary& summary) {
  if (summary.count() == 0)
    return summary.culprits.empty() ? std::vector<Table>{} : std::vector{culprit_table(summary)};
  std::vector tables = {phase_table(summary), operation_table(summary), operation_phase_table(summary),
                        worst_table(summary), culprit_table(summary)};
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

std::vector<Table> comparison_tables(const Summary& before, const Summary& after) {
  return {figure_comparison(before, after), operation_comparison(before, after)};
}

}  // namespace fermata::report
