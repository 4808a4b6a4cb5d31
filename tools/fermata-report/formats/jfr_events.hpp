// Turns a chunk of a Flight Recorder file into the records that a log of the same run would have given.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "formats/record.hpp"

namespace fermata::report {

// Replaces the contents of `records`, which then point into `names`. Throws DamagedRecording.
void parse_recording(std::string_view chunk, std::vector<Record>& records, std::deque<std::string>& names);

}  // namespace fermata::report
