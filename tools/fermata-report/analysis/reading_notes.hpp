// What a report must say about how much of its log could be used.
#pragma once

#include <string>
#include <vector>

#include "analysis/summary.hpp"

namespace fermata::report {

std::vector<std::string> reading_notes(const Summary& summary);

// Those of them that may stand for stops which were not counted.
std::vector<std::string> notes_on_lost_data(const LogFacts& log);

}  // namespace fermata::report
