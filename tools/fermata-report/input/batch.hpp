// The records of one chunk of a file, with the bytes that they point into.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/record.hpp"

namespace fermata::report {

struct Batch {
  std::string buffer;
  std::span<char> text;           // In `buffer`.
  std::deque<std::string> names;  // A recording's, which are decoded.
  std::vector<Record> records;
  uint32_t lines_before = 0;
  uint32_t line_count = 0;
  int64_t position = 0;  // How much of the file had been read with it.
};

}  // namespace fermata::report
