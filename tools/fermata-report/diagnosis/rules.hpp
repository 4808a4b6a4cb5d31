// The two sets of rules, and what they share. docs/report.md lists their thresholds.
#pragma once

#include "diagnosis/findings.hpp"

namespace fermata::report {

// A wait that never takes this long is not worth anyone's tuning, unless there are very many.
constexpr Nanos long_wait = 10 * millisecond;

// The time paused, and the time in which some thread was stalled.
Nanos time_waited(const Summary& summary);
// Zero if the log does not say how much time it covers.
double share_of_run(const Summary& summary, Nanos time);
// Whether ordinary collections, which every program has, take too much of the time here.
bool takes_large_share(const Summary& summary, Nanos total, int64_t full_collections);
// "4.10 s of the 5.00 s paused (82.0%)"
std::string part_of_pauses(const Summary& summary, Nanos time);

// Each adds the findings for one JVM. The first goes by collections and stalls, the second by stops.
void apply_collector_rules(const Summary& summary, std::vector<Finding>& findings);
void apply_safepoint_rules(const Summary& summary, std::vector<Finding>& findings);

}  // namespace fermata::report
