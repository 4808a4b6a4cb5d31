// Parses the safepoint messages in a chunk of text, each on its own.
//
// Nothing here depends on earlier chunks, so chunks can be parsed side by side.
#pragma once

#include <string_view>
#include <vector>

#include "log/stop.hpp"

namespace fermata::report {

struct Record {
  enum class Kind : uint8_t {
    stop,
    entering,          // `name` is the operation of the next stopped line.
    application_time,  // `stop.since_last` belongs to the next stopped line.
    timeout,
    late_thread,  // `name` is a thread that a timeout warning lists.
    timeout_end,
    last_running,  // `name` and `location` are Fermata's culprit, and `stop.total` is how late it was.
    last_off_cpu,
    table_end,
    unreadable,
  };

  // What holds the line, and so has escaped its names: a log driver's JSON, or -XX:+LogVMOutput's XML.
  enum class Wrapping : uint8_t { none, json, csv, xml };

  Stop stop;
  std::string_view name;
  std::string_view location;
  uint16_t prefix_length = 0;
  Wrapping wrapping = Wrapping::none;
  Kind kind = Kind::stop;
};

// Replaces the contents of `records`, which then point into `chunk`.
void parse_records(std::string_view chunk, std::vector<Record>& records);

}  // namespace fermata::report
