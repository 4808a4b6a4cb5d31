// The three forms of a report. Each takes one log, or two to compare: before, then after.
#pragma once

#include <span>
#include <string>

#include "analysis/summary.hpp"

namespace fermata::report {

std::string text_report(std::span<const Summary> logs);
std::string json_report(std::span<const Summary> logs);
std::string html_report(std::span<const Summary> logs);

}  // namespace fermata::report
