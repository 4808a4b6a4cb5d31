// Times and sizes, and how they and counts are spelled for people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fermata::report {

using Nanos = int64_t;
using Bytes = int64_t;

constexpr Nanos unknown = -1;
constexpr Nanos microsecond = 1'000;
constexpr Nanos millisecond = 1'000'000;
constexpr Nanos second = 1'000'000'000;
constexpr Nanos minute = 60 * second;
constexpr Nanos hour = 60 * minute;
constexpr Nanos day = 24 * hour;

constexpr Bytes megabyte = 1 << 20;
// Larger than any heap, so a larger number is damage.
constexpr Bytes max_size = Bytes{1} << 50;

// Who read the wall clock. A log shipper does so late, and syslog leaves out the year and the zone.
enum class WallOrigin : uint8_t { jvm, shipper, syslog };

// When a line was written, by each clock that its decorators name.
struct Timestamp {
  Nanos uptime = unknown;
  Nanos wall = unknown;      // Since 1970, in UTC.
  int16_t zone_minutes = 0;  // The offset in which the log gave `wall`.
  WallOrigin wall_origin = WallOrigin::jvm;

  bool is_known() const { return uptime != unknown || wall != unknown; }
  bool is_exact() const { return uptime != unknown || (wall != unknown && wall_origin == WallOrigin::jvm); }
};

// Three significant digits, such as "16.4 ms". Unknown is "-".
std::string format_duration(Nanos duration);
std::string format_count(int64_t count);
// "1 stop", "1,200 stops".
std::string format_count(int64_t count, std::string_view noun);
// In powers of 1024, as the JVM counts: "252 MB". Unknown is "-".
std::string format_size(double bytes);
std::string format_percent(double share);
std::string format_rate(int64_t count, Nanos elapsed);
// These two spell times as HotSpot does, so that they can be searched for in the log.
std::string format_wall_clock(const Timestamp& time);
std::string format_uptime(Nanos uptime);
// By the wall clock if it can. Empty if neither clock is known.
std::string format_time(const Timestamp& time);

inline double ratio(int64_t part, int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

}  // namespace fermata::report
