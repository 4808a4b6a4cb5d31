// Takes a JVM's line out of what container runtimes, system journals and log shippers put around it.
#pragma once

#include <span>
#include <string_view>

#include "text/units.hpp"

namespace fermata::report {

struct Envelope {
  std::string_view source;  // The container, pod or process.
  std::string_view date;    // Runs on past the date's end.

  // Sets the wall clock of `time`, if there is a date.
  void stamp(Timestamp& time) const;
};

// Removes prefixes such as "app-1  | " or "Dec 12 08:20:45 host java[812]: " from the front of `line`.
void take_prefixes(std::span<char>& line, Envelope& envelope);

bool looks_like_json(std::string_view line);

// Finds the next field in `json` that holds a line, unescapes it in place, and moves `json` past its
// object. The result may be several lines, or JSON again. It is null if there is no such field.
std::span<char> take_json_message(std::span<char>& json, Envelope& envelope);

}  // namespace fermata::report
