// Finds the words that begin a safepoint message, wherever in a line they stand.
//
// Searching for messages, rather than parsing lines from their start, is what makes any decorators,
// container prefixes and interleaved output harmless.
#pragma once

#include <cstdint>
#include <string_view>

namespace fermata::report {

enum class Marker : uint8_t {
  safepoint,
  stopped,
  entering,
  application_time,
  late_thread,
  last_to_arrive,
  table_columns,
  table_end,
  one_line_middle,
  stopped_middle,
  none,
};

struct MarkerMatch {
  Marker marker;
  size_t begin;
  size_t end;
};

// The first marker at or after `from`.
MarkerMatch find_marker(std::string_view text, size_t from);

// Whether the text breaks off before or within the first words of a stop's line.
bool ends_within_marker(std::string_view text);

}  // namespace fermata::report
