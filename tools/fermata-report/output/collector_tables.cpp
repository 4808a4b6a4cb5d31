// Says with each figure how it was measured, since logs differ in what they can show.
#include "output/collector_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "text/sorting.hpp"

namespace fermata::report {
namespace {

std::string size(Bytes bytes) { return format_size(static_cast<double>(bytes)); }

void add_live_set(Table& table, const Summary& summary) {
  const LiveTrend& trend = *summary.collector.live;
  constexpr const char* bases[] = {"at most: the old generation has not been collected lately",
                                   "at most, by the last concurrent cycle",
                                   "by the last collection of the whole heap"};
  table.rows.push_back({"Live set", size(trend.live), bases[static_cast<size_t>(trend.depth)]});
  if (!trend.growth_per_second || summary.time_covered() == unknown) return;
  const auto [unit, name] = summary.time_covered() >= hour     ? std::pair(hour, "h")
                            : summary.time_covered() >= minute ? std::pair(minute, "min")
                                                               : std::pair(second, "s");
  const double growth = *trend.growth_per_second * ratio(unit, second);
  table.rows.push_back({"Its trend",
                        fmt::format("{}{}/{}", growth < 0 ? "-" : "+", format_size(std::abs(growth)), name),
                        "a straight line through those collections"});
}

void add_rates(Table& table, const Summary& summary) {
  const CollectorSummary& collector = summary.collector;
  const auto add = [&](const char* name, double bytes, std::string_view how) {
    const double rate = summary.per_second(bytes);
    if (rate >= 0)
      table.rows.push_back(
          {name, format_size(rate) + "/s", fmt::format("{}{} in all", how, format_size(bytes))});
  };
  add("Allocation", collector.allocated, collector.misses_allocation ? "between cycles only; " : "");
  if (collector.promoted)
    add("Promotion", *collector.promoted,
        collector.is_promotion_estimated ? "estimated from the heap's growth; " : "");
}

}  // namespace

std::vector<size_t> collection_types_by_time(const Summary& summary) {
  const std::vector<CollectionTimes>& times = summary.collector.by_type;
  std::vector<size_t> indexes;
  for (size_t index = 0; index < times.size(); ++index)
    if (times[index].count > 0) indexes.push_back(index);
  sort_stably(indexes, std::greater(), [&](size_t index) {
    return std::pair(summary.log.collection_types[index].is_pause(), times[index].duration.sum());
  });
  return indexes;
}

Table heap_table(const Summary& summary) {
  Table table{"Heap and collector", {{"Figure", false}, {"Value"}, {"", false}}};
  const CollectorSummary& collector = summary.collector;
  if (collector.peak.after != unknown && !summary.jvm.is_mixed()) {
    const bool has_limit = summary.jvm.runtime.heap_limit != unknown;
    table.rows = {{"Size", size(summary.heap_size()),
                   has_limit ? "the limit" : "the largest seen; the limit is not logged"},
                  {"Before collections", size(collector.peak.before), "at the most"},
                  {"After collections", size(collector.peak.after),
                   "at the most; " + size(collector.last_after) + " after the last"}};
    if (collector.live) add_live_set(table, summary);
    add_rates(table, summary);
  }
  if (collector.last_metadata != unknown)
    table.rows.push_back(
        {"Class metadata", size(collector.last_metadata), size(collector.first_metadata) + " at first"});
  if (collector.real_time > 0) {
    const auto time = [](double nanos) { return format_duration(static_cast<Nanos>(std::min(nanos, 1e18))); };
    table.rows.push_back(
        {"Processor time",
         fmt::format("{:.2f}× real", (collector.user_time + collector.system_time) / collector.real_time),
         fmt::format("user {}, sys {}, real {} in {}", time(collector.user_time), time(collector.system_time),
                     time(collector.real_time), format_count(collector.cpu_count, "pause"))});
  }
  return table;
}

Table cause_table(const Summary& summary) {
  Table table{"Collections by cause",
              {{"Collection", false},
               {"Cause", false},
               {"Count"},
               {"Total"},
               {"Median"},
               {"99%"},
               {"Max"},
               {"Frees"}}};
  for (const size_t index : collection_types_by_time(summary)) {
    const CollectionType& type = summary.log.collection_types[index];
    const CollectionTimes& times = summary.collector.by_type[index];
    const Distribution& duration = times.duration;
    table.rows.push_back(
        {type.kind == CollectionKind::cycle ? type.name + ", concurrent" : type.name,
         type.cause.empty() ? "-" : type.cause, format_count(times.count),
         format_duration(duration.count() > 0 ? duration.sum() : unknown), format_duration(duration.median()),
         format_duration(duration.p99()), format_duration(duration.max()),
         times.sized_count == 0
             ? "-"
             : format_size(std::max(0.0, times.freed) / static_cast<double>(times.sized_count))});
  }
  return table;
}

Table stall_table(const Summary& summary) {
  Table table{"Waits of single threads",
              {{"Wait", false}, {"Count"}, {"Total"}, {"Median"}, {"99%"}, {"Max"}}};
  for (size_t kind = 0; kind < stall_kind_count; ++kind) {
    const Distribution& times = summary.collector.stalls[kind].duration;
    if (times.count() > 0)
      table.rows.push_back({std::string(stall_names[kind]), format_count(times.count()),
                            format_duration(times.sum()), format_duration(times.median()),
                            format_duration(times.p99()), format_duration(times.max())});
  }
  return table;
}

}  // namespace fermata::report
