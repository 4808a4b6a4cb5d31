// One stop of the world, whichever form the log gave it in, and what else a log tells.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "text/units.hpp"

namespace fermata::report {

enum Phase : uint8_t { reaching, cleanup, operating, leaving, phase_count };

enum class Form : uint8_t {
  one_line,           // Safepoint "Name", ... (JDK 13 and later, Fermata)
  stopped_line,       // Total time for which application threads were stopped (up to JDK 12)
  millisecond_table,  // -XX:+PrintSafepointStatistics
  nanosecond_table,   // -Xlog:safepoint+stats
};
constexpr size_t form_count = 4;

constexpr bool is_table(Form form) {
  return form == Form::millisecond_table || form == Form::nanosecond_table;
}

// A millisecond table keeps its uptime in a 32-bit float, so after a week it may be 60 ms out.
constexpr Nanos uptime_error_of_table(Nanos uptime) { return uptime >> 23; }

constexpr uint16_t unnamed_operation = 0;
constexpr int16_t no_culprit = -1;

struct Stop {
  Timestamp time;  // When it ended, except that a millisecond table gives the uptime at which it began.
  Nanos total = 0;
  Nanos since_last = unknown;
  std::array<Nanos, phase_count> phases{unknown, unknown, unknown, unknown};
  uint16_t operation = unnamed_operation;  // An index into LogFacts::operations.
  int16_t culprit = no_culprit;            // An index into LogFacts::culprits.
  Form form = Form::one_line;

  Nanos uptime_at_end() const {
    return form == Form::millisecond_table && time.uptime != unknown ? time.uptime + total : time.uptime;
  }
};

// A thread that held up stops, at one place in its code.
struct Culprit {
  std::string thread;
  std::string location;  // Empty where the log does not say.
  int64_t count = 0;
  int64_t running_count = 0;  // Only Fermata tells these two apart.
  int64_t off_cpu_count = 0;
  Nanos max_wait = unknown;

  bool has_state() const { return running_count + off_cpu_count > 0; }
};

struct LogFacts {
  std::vector<std::string> files;
  std::vector<std::string> operations{"(not logged)"};
  std::vector<Culprit> culprits;
  int64_t timeouts = 0;
  int64_t unreadable_lines = 0;
  int64_t overlong_lines = 0;
  int64_t duplicates = 0;  // Second appearances of a stop, which were not counted.
  std::vector<std::string> truncated_files;
  std::vector<std::string> unrecognized_files;  // Not empty, but without a line that a JVM logs.
};

class StopSink {
 public:
  virtual ~StopSink() = default;
  virtual void add(const Stop& stop) = 0;
};

}  // namespace fermata::report
