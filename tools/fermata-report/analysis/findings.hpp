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
};

// Most important first.
std::vector<Finding> find_causes(const Summary& summary);

}  // namespace fermata::report
