// Spells durations, counts, shares and timestamps.
#include "text/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

namespace fermata::report {
namespace {

std::string three_digits(double value) {
  return fmt::format("{:.{}f}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

}  // namespace

std::string format_duration(Nanos duration) {
  if (duration < 0) return "-";
  if (duration == 0) return "0";
  if (duration < microsecond) return fmt::format("{} ns", duration);
  if (duration < millisecond - 500) return three_digits(ratio(duration, microsecond)) + " µs";
  if (duration < second - 500 * microsecond) return three_digits(ratio(duration, millisecond)) + " ms";
  if (duration < 999 * second) return three_digits(ratio(duration, second)) + " s";
  if (duration < 2 * hour) return three_digits(ratio(duration, minute)) + " min";
  if (duration < 2 * day) return three_digits(ratio(duration, hour)) + " h";
  return three_digits(ratio(duration, day)) + " days";
}

std::string format_count(int64_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string format_count(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_size(double bytes) {
  if (bytes < 0) return "-";
  if (bytes < 1000) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : {" KB", " MB", " GB"}) {
    bytes /= 1024;
    if (bytes < 999.5) return three_digits(bytes) + unit;
  }
  return three_digits(bytes / 1024) + " TB";
}

std::string format_percent(double share) {
  if (share > 0 && share < 0.0001) return "<0.01%";
  return fmt::format("{:.{}f}%", 100 * share, share == 0 || share == 1 ? 0 : share < 0.01 ? 2 : 1);
}

std::string format_rate(int64_t count, Nanos elapsed) {
  const double per_second = ratio(count, elapsed) * second;
  if (per_second >= 1) return three_digits(per_second) + " a second";
  return "one every " + format_duration(elapsed / std::max<int64_t>(count, 1));
}

std::string format_wall_clock(const Timestamp& time) {
  const time_t local = time.wall / second + time.zone_minutes * 60;
  tm fields{};
  gmtime_r(&local, &fields);
  if (char text[32]; time.wall_origin == WallOrigin::syslog)
    return {text, std::strftime(text, sizeof text, "%b %e %T", &fields)};
  const int zone = std::abs(time.zone_minutes);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}{}{:02}{:02}", fields.tm_year + 1900,
                     fields.tm_mon + 1, fields.tm_mday, fields.tm_hour, fields.tm_min, fields.tm_sec,
                     time.wall % second / millisecond, time.zone_minutes < 0 ? '-' : '+', zone / 60,
                     zone % 60);
}

std::string format_uptime(Nanos uptime) {
  return fmt::format("{}.{:03}s", uptime / second, uptime % second / millisecond);
}

std::string format_time(const Timestamp& time) {
  if (time.wall != unknown) return format_wall_clock(time);
  return time.uptime != unknown ? format_uptime(time.uptime) : "";
}

}  // namespace fermata::report
