// Applies the rules, and ranks what they find.
#include "diagnosis/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnosis/rules.hpp"
#include "text/sorting.hpp"

namespace fermata::report {
namespace {

std::vector<Finding> find_causes_in_jvm(const Summary& summary) {
  std::vector<Finding> findings;
  apply_collector_rules(summary, findings);
  apply_safepoint_rules(summary, findings);
  Nanos most = 0;
  for (const Finding& finding : findings) most = std::max(most, finding.explained);
  // Beside a real cause, the small ones only distract.
  std::erase_if(findings, [&](const Finding& finding) {
    return !finding.always_matters && finding.explained < most / 30;
  });
  return findings;
}

}  // namespace

Nanos time_waited(const Summary& summary) {
  return std::min(summary.all.total.sum(), INT64_MAX / 2) +
         std::min(summary.collector.stalled, INT64_MAX / 2);
}

double share_of_run(const Summary& summary, Nanos time) {
  return std::min(1.0, ratio(time, summary.time_covered()));
}

// The shorter the log, the more its share owes to the JVM's start.
bool takes_large_share(const Summary& summary, Nanos total, int64_t full_collections) {
  const double share = share_of_run(summary, total);
  return (share >= 0.15 && total >= 50 * millisecond && full_collections >= 3) ||
         (share >= 0.2 && total >= 150 * millisecond) || (share >= 0.1 && total >= 500 * millisecond) ||
         (share >= 0.05 && total >= 5 * second);
}

std::string part_of_pauses(const Summary& summary, Nanos time) {
  const Nanos paused = summary.all.total.sum();
  if (time > paused || paused == 0) return format_duration(time);
  return fmt::format("{} of the {} paused ({})", format_duration(time), format_duration(paused),
                     format_percent(ratio(time, paused)));
}

std::vector<Finding> find_causes(const Summary& summary) {
  std::vector<Finding> findings;
  for (const Summary& jvm : summary.each_jvm()) {
    for (Finding& finding : find_causes_in_jvm(jvm)) {
      if (!summary.jvms.empty()) finding.jvm = jvm.jvm.label;
      findings.push_back(std::move(finding));
    }
  }
  sort_stably(findings, std::greater(), &Finding::explained);
  return findings;
}

}  // namespace fermata::report
