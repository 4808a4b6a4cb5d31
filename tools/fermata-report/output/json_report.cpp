// The report for programs. Keys are only ever added; docs/report.md lists them.
#include <nlohmann/json.hpp>

#include "analysis/findings.hpp"
#include "analysis/reading_notes.hpp"
#include "output/reports.hpp"

namespace fermata::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<const char*, phase_count> phase_keys = {"reach", "cleanup", "operation", "leave"};

Json or_null(Nanos value) { return value == unknown ? Json() : Json(value); }

Json describe(const Distribution& times) {
  if (times.count() == 0) return nullptr;
  return {{"count", times.count()},
          {"total_ns", times.sum()},
          {"median_ns", times.median()},
          {"p99_ns", times.p99()},
          {"max_ns", times.max()}};
}

Json describe(const PauseTimes& times) {
  Json json = {{"pause", describe(times.total)}};
  for (size_t phase = 0; phase < phase_count; ++phase)
    json[phase_keys[phase]] = describe(times.phases[phase]);
  return json;
}

Json describe(const OperationTimes& operation) {
  return {{"name", operation.is_named ? Json(operation.name) : Json()},
          {"count", operation.total.count()},
          {"total_ns", operation.total.sum()},
          {"max_ns", operation.total.max()},
          {"phases", describe(static_cast<const PauseTimes&>(operation))}};
}

Json describe(const Culprit& culprit) {
  return {{"thread", culprit.thread},
          {"location", culprit.location.empty() ? Json() : Json(culprit.location)},
          {"count", culprit.count},
          {"running_count", culprit.running_count},
          {"off_cpu_count", culprit.off_cpu_count},
          {"max_wait_ns", or_null(culprit.max_wait)}};
}

Json describe(const Finding& finding) {
  return {{"kind", finding.kind},
          {"title", finding.title},
          {"evidence", finding.evidence},
          {"advice", finding.advice}};
}

template <typename Item>
Json describe_each(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

Json describe_worst(const Summary& summary) {
  Json list = Json::array();
  for (const auto& [stop, number] : summary.worst) {
    Json json = {
        {"number", number},
        {"time", stop.time.wall == unknown ? Json() : Json(format_wall_clock(stop.time))},
        {"uptime_ns", or_null(stop.time.uptime)},
        {"name", stop.operation == unnamed_operation ? Json() : Json(summary.log.operations[stop.operation])},
        {"total_ns", stop.total}};
    for (size_t phase = 0; phase < phase_count; ++phase)
      json[std::string(phase_keys[phase]) + "_ns"] = or_null(stop.phases[phase]);
    json["culprit"] = stop.culprit == no_culprit ? Json() : Json(summary.log.culprits[stop.culprit].thread);
    list.push_back(std::move(json));
  }
  return list;
}

Json describe(const Summary& summary) {
  const Timeline& timeline = summary.timeline;
  const auto if_timed = [&](auto value) { return summary.knows_elapsed() ? Json(value) : Json(); };
  return {{"count", summary.count()},
          {"total_ns", summary.all.total.sum()},
          {"max_ns", or_null(summary.all.total.max())},
          {"max_reach_ns", or_null(summary.all.phases[reaching].max())},
          {"elapsed_ns", if_timed(timeline.elapsed())},
          {"paused_share", if_timed(timeline.paused_share())},
          {"stops_per_second", if_timed(ratio(timeline.timed_count(), timeline.elapsed()) * second)},
          {"runs", timeline.runs()},
          {"timeouts", summary.log.timeouts},
          {"unreadable_lines", summary.log.unreadable_lines},
          {"overlong_lines", summary.log.overlong_lines},
          {"duplicate_lines", summary.log.duplicates},
          {"files", summary.log.files},
          {"truncated_files", summary.log.truncated_files},
          {"unrecognized_files", summary.log.unrecognized_files},
          {"phases", describe(summary.all)},
          {"operations", describe_each(summary.operations)},
          {"worst", describe_worst(summary)},
          {"culprits", describe_each(summary.culprits)},
          {"findings", describe_each(find_causes(summary))},
          {"notes", reading_notes(summary)}};
}

}  // namespace

std::string json_report(std::span<const Summary> logs) {
  Json json = describe(logs[0]);
  if (logs.size() == 2) json["compared"] = describe(logs[1]);
  // ASCII only, so that no name can steer the terminal on which this is printed.
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace fermata::report
