// One stop of the world, whichever form the log gave it in.
#pragma once

#include <array>

#include "text/units.hpp"

namespace fermata::report {

// Where something stands in the log. A Flight Recorder file has no lines, so its events have line 0.
struct Place {
  uint32_t line = 0;
  uint32_t file = 0;  // An index into LogFacts::files.
};

// When something ended, on an axis that all of a JVM's events share. Its runs follow each other without a
// gap, and the clock's steps back are taken out.
struct Moment {
  Nanos at = 0;
  int32_t run = 0;
};

enum Phase : uint8_t { reaching, cleanup, operating, leaving, phase_count };
using Phases = std::array<Nanos, phase_count>;

enum class Form : uint8_t {
  one_line,           // Safepoint "Name", ... (JDK 13 and later, Fermata)
  stopped_line,       // Total time for which application threads were stopped (up to JDK 12)
  millisecond_table,  // -XX:+PrintSafepointStatistics
  nanosecond_table,   // -Xlog:safepoint+stats
  recorded,           // Flight Recorder's events
  collector_pause,    // A pause that only the collector logged.
};
constexpr size_t form_count = 6;

constexpr bool is_table(Form form) {
  return form == Form::millisecond_table || form == Form::nanosecond_table;
}

// A millisecond table keeps its uptime in a 32-bit float, so after a week it may be 60 ms out.
constexpr Nanos uptime_error_of_table(Nanos uptime) { return uptime >> 23; }

// Longer than any real pause, so a larger number is damage.
constexpr Nanos max_pause = 30 * day;
constexpr bool is_pause(Nanos value) { return value >= 0 && value <= max_pause; }

constexpr uint16_t unnamed_operation = 0;
constexpr int16_t no_culprit = -1;

struct Stop {
  // As logged: when it ended, except that a millisecond table and JDK 8's collectors say when it began.
  Timestamp time;
  Nanos total = 0;
  Nanos since_last = unknown;
  Phases phases{unknown, unknown, unknown, unknown};
  Moment moment;
  Place place;
  uint16_t operation = unnamed_operation;  // An index into LogFacts::operations.
  int16_t culprit = no_culprit;            // An index into LogFacts::culprits.
  Form form = Form::one_line;

  Nanos uptime_at_end() const {
    return form == Form::millisecond_table && time.uptime != unknown ? time.uptime + total : time.uptime;
  }
};

}  // namespace fermata::report
