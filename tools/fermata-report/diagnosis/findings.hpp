// Says in plain words what a summary shows, and what to try.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"

namespace fermata::report {

struct Finding {
  std::string_view kind;  // Never changes, so programs can rely on it.
  std::string title;
  std::string evidence;
  std::string advice;
  Nanos explained = 0;  // How much of the time paused or stalled it accounts for.
  std::vector<Citation> citations{};
  bool always_matters = false;  // However little time it explains so far.
  std::string jvm{};            // Its label, if the log holds several.
};

// Those that explain the most time first.
std::vector<Finding> find_causes(const Summary& summary);

}  // namespace fermata::report
