// Finds the words that give a message away, wherever in a line they stand.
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
  stopped_end,
  numbered,
  stall,
  out_of_memory,
  // Any of these marks a line of brackets, as the collectors write up to JDK 8.
  first_bracketed,
  full_pause,
  bracket_end,
  g1_sizes,
  shenandoah_pause,
  shenandoah_cleanup,
  none,
};

struct MarkerMatch {
  Marker marker;
  size_t begin;
  size_t end;
};

// The first marker at or after `from`. Failing that, `none` at the line's end. The search is faster if it may
// load bytes past the line: `readable` is how many there are from its start.
MarkerMatch find_marker(std::string_view line, size_t from, size_t readable);
// The same for those safepoint messages that can stand amid a collector's brackets.
MarkerMatch find_safepoint_marker(std::string_view line, size_t from, size_t readable);

// Whether the text breaks off before or within the first words of a stop's line.
bool ends_within_marker(std::string_view text);

}  // namespace fermata::report
