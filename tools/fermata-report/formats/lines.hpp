// Turns a chunk of a text log into records.
#pragma once

#include <span>
#include <vector>

#include "formats/record.hpp"

namespace fermata::report {

// Replaces the contents of `records`, which then point into `chunk`. Lines that a log shipper has escaped
// are unescaped in place. Returns the number of line breaks.
uint32_t parse_lines(std::span<char> chunk, std::vector<Record>& records);

}  // namespace fermata::report
