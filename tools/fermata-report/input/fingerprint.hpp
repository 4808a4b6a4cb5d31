// Recognizes an event that two files both hold, even under different decorators.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <span>

#include "formats/record.hpp"

namespace fermata::report {

struct Fingerprint {
  // Each output of -Xlog may round the time in its own way.
  static constexpr Nanos slack = 2 * millisecond;

  // Of the first of `records`, which is an event.
  explicit Fingerprint(std::span<const Record> records)
      : time(records[0].time), duration(records[0].duration), kind(records[0].kind) {
    const Record& event = records[0];
    const bool is_stop = kind == Record::Kind::stop;
    detail = std::hash<std::string_view>()(event.name) +
             static_cast<size_t>(is_stop ? event.phases[reaching] : event.id);
    is_distinctive =
        is_stop ? !is_table(event.form) && event.phases[reaching] != unknown : event.id != unknown;
    if (kind != Record::Kind::pause_begin) return;
    for (const Record& record : records.subspan(1)) {
      if (record.is_event()) break;
      if (record.kind == Record::Kind::pause_end || record.kind == Record::Kind::bracket_end)
        duration = record.duration;
    }
  }

  // A quick test that rules out nearly every other event.
  bool may_match(const Record& record) const {
    return record.kind == kind && (kind == Record::Kind::pause_begin || record.duration == duration);
  }

  bool matches(const Fingerprint& other) const {
    if (kind != other.kind || detail != other.detail) return false;
    // A pause's end may lie in the next chunk.
    if (duration != other.duration && duration != unknown && other.duration != unknown) return false;
    for (const auto clock : {&Timestamp::uptime, &Timestamp::wall}) {
      if (time.*clock != unknown && other.time.*clock != unknown)
        return std::abs(time.*clock - other.time.*clock) <= slack;
    }
    return is_distinctive;
  }

  Timestamp time;
  Nanos duration;
  size_t detail = 0;
  Record::Kind kind;
  bool is_distinctive = false;  // Even without a time, no other event is likely to look the same.
};

}  // namespace fermata::report
