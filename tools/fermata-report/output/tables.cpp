// Chooses the rows and columns of each table.
#include "output/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "output/collector_tables.hpp"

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
  if (!table.rows.empty()) add_row("Whole pause", summary.all.total);
  return table;
}

Table operation_table(const Summary& summary) {
  Table table{"By operation", {{"Operation", false}, {"Stops"}, {"Total"}, {"Share"}}};
  add_spread_columns(table, "Whole pause");
  // It would only repeat the collections.
  if (summary.count(Form::collector_pause) == summary.count()) return table;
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

std::string line_of(Place place, const LogFacts& log) {
  const std::string& path = log.files[place.file];
  return (log.files.size() == 1 ? "" : path.substr(path.rfind('/') + 1) + ":") + std::to_string(place.line);
}

Table jvm_table(const Summary& summary) {
  Table table{"By JVM", {{"JVM", false}, {"Stops"}, {"Paused"}, {"Share"}, {"Of"}, {"Longest"}}};
  for (const Summary& jvm : summary.jvms)
    table.rows.push_back({jvm.jvm.label, format_count(jvm.count()), format_duration(jvm.all.total.sum()),
                          jvm.knows_elapsed() ? format_percent(jvm.coverage.busy_share()) : "-",
                          format_duration(jvm.knows_elapsed() ? jvm.coverage.elapsed() : unknown),
                          format_duration(jvm.all.total.max())});
  return table;
}

Table worst_table(const Summary& summary) {
  Table table{"Worst stops", {{"When", false}, {"Operation", false}, {"Pause"}}};
  const std::vector<Phase> phases = logged_phases(summary);
  for (const Phase phase : phases) table.columns.push_back({std::string(phase_names[phase])});
  if (!summary.log.has_recording) table.columns.push_back({"Line"});
  if (!summary.culprits.empty()) table.columns.push_back({"Late thread", false});
  for (const NumberedStop& numbered : summary.worst) {
    const Stop& stop = numbered.stop;
    auto& row = table.rows.emplace_back(
        std::vector{time_of(numbered), summary.log.operations[stop.operation], format_duration(stop.total)});
    for (const Phase phase : phases) row.push_back(format_duration(stop.phases[phase]));
    if (!summary.log.has_recording) row.push_back(line_of(stop.place, summary.log));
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
  if (numbered.stop.time.wall == unknown) return "at " + time;
  if (numbered.stop.time.wall_origin == WallOrigin::syslog)
    return "on " + time.substr(0, 6) + " at " + time.substr(7);
  return "on " + time.substr(0, 10) + " at " + time.substr(11, 8);
}

std::vector<Figure> pause_figures(const Summary& summary) {
  if (summary.count() == 0) return {};
  const Coverage& coverage = summary.coverage;
  const Distribution& total = summary.all.total;
  const Distribution& reach = summary.all.phases[reaching];
  const bool timed = summary.knows_elapsed();
  const NumberedStop& worst = summary.worst.front();
  std::vector<Figure> figures = {
      {"Stops", format_count(summary.count()),
       timed ? format_rate(coverage.timed_count(), coverage.elapsed()) : "the log does not tell how often"},
      {"Paused", format_duration(total.sum()),
       timed ? format_percent(coverage.busy_share()) + " of " + format_duration(coverage.elapsed())
             : "in all"},
      {"99th percentile", format_duration(total.p99()), "median " + format_duration(total.median())},
      {"Longest pause", format_duration(total.max()), brief_time_of(worst)}};
  if (reach.count() > 0)
    figures.push_back(
        {"Longest to reach", format_duration(reach.max()), brief_time_of(summary.slowest_to_reach)});
  return figures;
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
    return log.knows_elapsed() ? log.coverage.elapsed() : unknown;
  };
  const auto share = [](const Summary& log) { return log.knows_elapsed() ? log.coverage.busy_share() : -1; };
  add_row("Time covered", elapsed(before), elapsed(after), format_duration);
  add_row("Stops", before.count(), after.count(), [](int64_t count) { return format_count(count); });
  add_row("Time paused", before.all.total.sum(), after.all.total.sum(), format_duration);
  add_row("Share of the time", share(before), share(after), format_percent);
  add_times("Pause", before.all.total, after.all.total);
  for (const Phase phase : {reaching, operating, leaving})
    add_times(phase_names[phase], before.all.phases[phase], after.all.phases[phase]);
  add_times("Stall", before.collector.all_stalls(), after.collector.all_stalls());
  const auto add_size = [&](const char* label, auto measure) {
    if (measure(before) >= 0 || measure(after) >= 0)
      add_row(label, measure(before), measure(after), format_size);
  };
  add_size("Live set", [](const Summary& log) {
    return static_cast<double>(log.collector.live ? log.collector.live->live : unknown);
  });
  add_size("Allocated a second", [](const Summary& log) { return log.per_second(log.collector.allocated); });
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
  return numbered.stop.time.is_known() ? format_time(numbered.stop.time)
                                       : "stop " + format_count(numbered.number);
}

std::string describe_citations(const Finding& finding, const LogFacts& log) {
  std::vector<std::string> places;
  for (const auto& [place, time] : finding.citations) {
    const std::string text = place.line == 0 ? format_time(time) : line_of(place, log);
    if (std::ranges::find(places, text) == places.end()) places.push_back(text);
  }
  std::string text = log.has_recording ? "See " : places.size() == 1 ? "See line " : "See lines ";
  for (size_t index = 0; index < places.size(); ++index)
    text += (index == 0 ? "" : index + 1 == places.size() ? " and " : ", ") + places[index];
  return places.empty() ? "" : text + ".";
}

std::vector<Figure> headline_figures(const Summary& summary) {
  std::vector<Figure> figures = pause_figures(summary);
  const CollectorSummary& collector = summary.collector;
  if (summary.count() == 0 && collector.count > 0)
    figures.push_back({"Cycles", format_count(collector.count), "their pauses are not logged"});
  if (const Distribution stalls = collector.all_stalls(); stalls.count() > 0)
    figures.push_back({"Longest stall", format_duration(stalls.max()),
                       "some thread waited for " + format_duration(collector.stalled)});
  if (collector.live && collector.live->depth != Depth::young)
    figures.push_back({"Live set", format_size(static_cast<double>(collector.live->live)),
                       fmt::format("{}of {}", collector.live->depth == Depth::exact ? "" : "at most, ",
                                   format_size(static_cast<double>(summary.heap_size())))});
  return figures;
}

std::vector<Table> tables_of(const Summary& summary) {
  if (!summary.jvms.empty()) return {jvm_table(summary)};
  std::vector tables = {heap_table(summary),  cause_table(summary),     stall_table(summary),
                        phase_table(summary), operation_table(summary), operation_phase_table(summary),
                        worst_table(summary), culprit_table(summary)};
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

std::vector<Table> comparison_tables(const Summary& before, const Summary& after) {
  return {figure_comparison(before, after), operation_comparison(before, after)};
}

}  // namespace fermata::report
