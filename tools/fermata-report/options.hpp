// The command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "text/units.hpp"

namespace fermata::report {

struct Options {
  std::vector<std::vector<std::string>> logs;  // The files of one log, or of two to compare.
  std::string html_path;
  bool json = false;
  Nanos fail_above = unknown;
  size_t worst_count = 10;
};

// Returns nothing after printing the help or the version. Throws std::runtime_error on a mistake.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace fermata::report
