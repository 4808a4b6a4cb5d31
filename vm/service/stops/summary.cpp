#include "service/stops/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "collector/generational_collector.hpp"
#include "options/options.hpp"
#include "safepoints/culprits.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm::service {
namespace {

constexpr size_t shown_culprits = 10;

std::string duration(uint64_t nanoseconds) {
  auto value = static_cast<double>(nanoseconds);
  for (const char* unit : {"ns", "us", "ms"}) {
    if (value < 999.5) return fmt::format("{:.3g} {}", value, unit);
    value /= 1000;
  }
  return fmt::format("{:.2f} s", value);
}

std::string describe_operation(const fermata_statistics& entry) {
  std::string text = fmt::format("{}: {} stop{}\n", entry.reason, entry.stops, entry.stops == 1 ? "" : "s");
  const auto row = [&](std::string_view label, const auto& reach, const auto& operation) {
    text += fmt::format("  {:<14}{:>12}{:>14}\n", label, reach, operation);
  };
  row("", "reaching", "at safepoint");
  row("mean", duration(entry.reach.total_ns / entry.stops), duration(entry.operation.total_ns / entry.stops));
  row("longest", duration(entry.reach.max_ns), duration(entry.operation.max_ns));
  for (size_t bucket = 0; bucket < FERMATA_HISTOGRAM_BUCKETS; ++bucket) {
    const uint64_t reach = entry.reach.buckets[bucket], operation = entry.operation.buckets[bucket];
    if (reach + operation != 0) row("< " + duration(uint64_t{1} << bucket), reach, operation);
  }
  return text + "\n";
}

std::string describe_waits() {
  std::string rows;
  for (const auto& [name, kind] :
       {std::pair("stalls", AllocationWait::stall), std::pair("assists", AllocationWait::assist)}) {
    const AllocationWaits::Totals totals = java_collector.waits().totals(kind);
    if (totals.count == 0) continue;
    rows += fmt::format("  {:>10}{:>10}{:>8}  {}\n", duration(totals.nanoseconds), duration(totals.longest),
                        totals.count, name);
  }
  if (rows.empty()) return rows;
  return fmt::format("Waits for memory:\n  {:>10}{:>10}{:>8}\n{}\n", "total", "longest", "count", rows);
}

}  // namespace

std::vector<fermata_statistics> stop_statistics() {
  std::vector<fermata_statistics> all;
  const auto add = [](const fermata_statistics* entry, void* list) {
    if (entry->stops != 0) static_cast<decltype(all)*>(list)->push_back(*entry);
  };
  fermata_visit_statistics(safepoint_domain, add, &all);
  return all;
}

std::string summarize_stops(JavaThread& thread) {
  std::vector<Culprit> worst = all_culprits();
  const BlockedScope blocked(thread);
  std::string text;
  for (const fermata_statistics& entry : stop_statistics()) text += describe_operation(entry);
  if (text.empty()) return "There have been no stops.\n";
  text += describe_waits();
  text += fmt::format("Last to arrive, when that took {} us or more:\n", options.slow_safepoint_microseconds);
  if (worst.empty()) return text + "  none\n";
  std::ranges::sort(worst, std::greater(), &Culprit::total);
  worst.resize(std::min(worst.size(), shown_culprits));
  text += fmt::format("  {:>10}{:>10}{:>8}  thread\n", "total", "longest", "stops");
  for (const Culprit& culprit : worst) {
    text += fmt::format("  {:>10}{:>10}{:>8}  {}\n", duration(culprit.total), duration(culprit.longest),
                        culprit.stops, culprit.place);
  }
  return text;
}

}  // namespace fermata::vm::service
