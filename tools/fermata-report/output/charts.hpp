// The page's charts, as inline SVG with their legends. Their size does not grow with the log.
#pragma once

#include <span>
#include <string>

#include "analysis/summary.hpp"

namespace fermata::report {

// Of pauses and stalls. Unknown if there are none.
Nanos longest_wait(const Summary& summary);

// Of one JVM. `tallest` is the wait that fills the chart's height, so that two logs can share a scale.
std::string timeline_chart(const Summary& summary, Nanos tallest, int width);

// One log's pauses, phases and stalls, or two logs' pauses.
std::string percentile_chart(std::span<const Summary> logs, int width);

}  // namespace fermata::report
