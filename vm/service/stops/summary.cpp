#include "service/stops/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "options/options.hpp"
#include "safepoints/safepoint_log.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm::service {
namespace {

constexpr size_t kept_culprits = 64, shown_culprits = 10;

struct Culprit {
  std::string place;  // The thread's name and its top frame.
  uint64_t stops = 0, total = 0, longest = 0;
};

// Changes only during stops.
auto& culprits = immortal<std::vector<Culprit>>();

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

}  // namespace

std::vector<fermata_statistics> stop_statistics() {
  std::vector<fermata_statistics> all;
  const auto add = [](const fermata_statistics* entry, void* list) {
    if (entry->stops != 0) static_cast<decltype(all)*>(list)->push_back(*entry);
  };
  fermata_visit_statistics(safepoint_domain, add, &all);
  return all;
}

void note_culprit() {
  const uint64_t wait = fermata_current_stop(safepoint_domain)->reach_ns;
  const std::string place = describe_culprit(wait);
  if (place.empty()) return;
  auto culprit = std::ranges::find(culprits, place, &Culprit::place);
  if (culprit == culprits.end()) {
    if (culprits.size() == kept_culprits)
      culprits.erase(std::ranges::min_element(culprits, {}, &Culprit::total));
    culprit = culprits.insert(culprits.end(), {place});
  }
  ++culprit->stops;
  culprit->total += wait;
  culprit->longest = std::max(culprit->longest, wait);
}

std::string summarize_stops(JavaThread& thread) {
  std::vector<Culprit> worst = culprits;
  const BlockedScope blocked(thread);
  std::string text;
  for (const fermata_statistics& entry : stop_statistics()) text += describe_operation(entry);
  if (text.empty()) return "There have been no stops.\n";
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
