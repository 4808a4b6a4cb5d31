// The report for programs. Keys are only ever added; docs/report.md lists them.
#include <nlohmann/json.hpp>

#include "analysis/reading_notes.hpp"
#include "output/collector_tables.hpp"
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

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json whole_or_null(double value) {
  return value < 0 ? Json() : Json(static_cast<int64_t>(std::min(value, 9e18)));
}

void add_place(Json& json, Place place, const LogFacts& log) {
  json["file"] = log.files[place.file];
  json["line"] = place.line == 0 ? Json() : Json(place.line);
}

Json describe_findings(const Summary& summary) {
  Json list = Json::array();
  for (const Finding& finding : find_causes(summary)) {
    Json lines = Json::array();
    for (const auto& [place, time] : finding.citations) {
      Json line;
      add_place(line, place, summary.log);
      line["time"] = or_null(format_time(time));
      lines.push_back(std::move(line));
    }
    list.push_back({{"kind", finding.kind},
                    {"title", finding.title},
                    {"evidence", finding.evidence},
                    {"advice", finding.advice},
                    {"explained_ns", finding.explained},
                    {"lines", lines},
                    {"jvm", or_null(finding.jvm)}});
  }
  return list;
}

Json describe_collections(const Summary& summary) {
  constexpr const char* kinds[] = {"young",       "mixed", "full",   "degenerated",
                                   "cycle_pause", "cycle", "reclaim"};
  Json list = Json::array();
  for (const size_t index : collection_types_by_time(summary)) {
    const CollectionType& type = summary.log.collection_types[index];
    const CollectionTimes& times = summary.collector.by_type[index];
    list.push_back({{"name", type.name},
                    {"cause", or_null(type.cause)},
                    {"kind", kinds[static_cast<size_t>(type.kind)]},
                    {"is_pause", type.is_pause()},
                    {"count", times.count},
                    {"duration", describe(times.duration)}});
  }
  return list;
}

Json describe_stalls(const CollectorSummary& collector) {
  constexpr std::array<const char*, stall_kind_count> keys = {"allocation", "relocation", "assist", "pacing"};
  Json json = {{"stalled_ns", collector.stalled}};
  for (size_t kind = 0; kind < stall_kind_count; ++kind)
    json[keys[kind]] = describe(collector.stalls[kind].duration);
  return json;
}

Json describe_heap(const Summary& summary) {
  const CollectorSummary& collector = summary.collector;
  if (collector.peak.after == unknown) return nullptr;
  const bool has_live_set = collector.live && collector.live->depth != Depth::young;
  const bool has_trend =
      has_live_set && collector.live->growth_per_second && summary.time_covered() != unknown;
  return {{"limit_bytes", or_null(summary.jvm.runtime.heap_limit)},
          {"max_capacity_bytes", or_null(collector.peak.capacity)},
          {"max_before_bytes", collector.peak.before},
          {"max_after_bytes", collector.peak.after},
          {"last_after_bytes", collector.last_after},
          {"live_bytes", has_live_set ? Json(collector.live->live) : Json()},
          {"live_growth_bytes_per_second", has_trend ? Json(*collector.live->growth_per_second) : Json()},
          {"allocated_bytes", whole_or_null(collector.allocated)},
          {"allocation_bytes_per_second", whole_or_null(summary.per_second(collector.allocated))},
          {"promoted_bytes", whole_or_null(collector.promoted.value_or(unknown))},
          {"promotion_bytes_per_second",
           collector.promoted ? whole_or_null(summary.per_second(*collector.promoted)) : Json()},
          {"metadata_bytes", or_null(collector.last_metadata)}};
}

Json describe_cpu(const CollectorSummary& collector) {
  if (collector.cpu_count == 0) return nullptr;
  return {{"count", collector.cpu_count},
          {"user_ns", whole_or_null(collector.user_time)},
          {"sys_ns", whole_or_null(collector.system_time)},
          {"real_ns", whole_or_null(collector.real_time)}};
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
    add_place(json, stop.place, summary.log);
    list.push_back(std::move(json));
  }
  return list;
}

Json describe(const Summary& summary) {
  const Coverage& coverage = summary.coverage;
  const Runtime& runtime = summary.jvm.runtime;
  Json jvms = Json::array();
  for (const Summary& jvm : summary.jvms) jvms.push_back(describe(jvm));
  const auto if_timed = [&](auto value) { return summary.knows_elapsed() ? Json(value) : Json(); };
  return {{"count", summary.count()},
          {"total_ns", summary.all.total.sum()},
          {"max_ns", or_null(summary.all.total.max())},
          {"max_reach_ns", or_null(summary.all.phases[reaching].max())},
          {"elapsed_ns", if_timed(coverage.elapsed())},
          {"paused_share", if_timed(coverage.busy_share())},
          {"stops_per_second", if_timed(ratio(coverage.timed_count(), coverage.elapsed()) * second)},
          {"runs", summary.runs},
          {"timeouts", summary.jvm.timeouts},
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
          {"collector", or_null(std::string(name_of(runtime.collector)))},
          {"version", or_null(runtime.version)},
          {"collections", describe_collections(summary)},
          {"stalls", describe_stalls(summary.collector)},
          {"heap", describe_heap(summary)},
          {"cpu", describe_cpu(summary.collector)},
          {"label", or_null(summary.jvm.label)},
          {"jvms", jvms},
          {"findings", describe_findings(summary)},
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
