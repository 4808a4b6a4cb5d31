// Times, and how times and counts are spelled for people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fermata::report {

using Nanos = int64_t;

constexpr Nanos unknown = -1;
constexpr Nanos microsecond = 1'000;
constexpr Nanos millisecond = 1'000'000;
constexpr Nanos second = 1'000'000'000;
constexpr Nanos minute = 60 * second;
constexpr Nanos hour = 60 * minute;
constexpr Nanos day = 24 * hour;

// When a line was written, by each clock that its decorators name.
struct Timestamp {
  Nanos uptime = unknown;
  Nanos wall = unknown;      // Since 1970, in UTC.
  int16_t zone_minutes = 0;  // The offset in which the log gave `wall`.
};

// Three significant digits, such as "16.4 ms". Unknown is "-".
std::string format_duration(Nanos duration);
std::string format_count(int64_t count);
// "1 stop", "1,200 stops".
std::string format_count(int64_t count, std::string_view noun);
std::string format_percent(double share);
std::string format_rate(int64_t count, Nanos elapsed);
// These two spell times as HotSpot does, so that they can be searched for in the log.
std::string format_wall_clock(const Timestamp& time);
std::string format_uptime(Nanos uptime);

inline double ratio(int64_t part, int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

}  // namespace fermata::report
