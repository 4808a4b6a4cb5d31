// Walks backwards from a message, since the JVM's own stamps are the ones nearest to it.
#include "formats/decorators.hpp"

#include <chrono>
#include <cstring>

#include "text/cursor.hpp"

namespace fermata::report {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view date_shape = "2026-01-31T23:59:59";
// As an uptime this would be 31 years, so a larger decorator is a time since 1970.
constexpr Nanos earliest_wall_clock = 1'000'000'000 * second;
constexpr Nanos latest_wall_clock = 7 * earliest_wall_clock;

int two_digits(std::string_view text, size_t at) {
  if (at + 2 > text.size() || !is_digit(text[at]) || !is_digit(text[at + 1])) return -1;
  return (text[at] - '0') * 10 + (text[at + 1] - '0');
}

int zone_minutes(std::string_view zone) {
  const int hours = two_digits(zone, 1);
  if (hours < 0 || (zone[0] != '+' && zone[0] != '-')) return 0;
  const int minutes = std::max(0, two_digits(zone, zone.size() > 3 && zone[3] == ':' ? 4 : 3));
  return (zone[0] == '-' ? -1 : 1) * (hours * 60 + minutes);
}

// The start of the minute with which `text` begins, as if in UTC.
Nanos read_minute(std::string_view text) {
  const int century = two_digits(text, 0), year_in_century = two_digits(text, 2);
  const int month = two_digits(text, 5), day_of_month = two_digits(text, 8);
  const int hours = two_digits(text, 11), minutes = two_digits(text, 14);
  const int year = century * 100 + year_in_century;
  if ((year_in_century | month | day_of_month | hours | minutes) < 0 || year < 1970 || year > 2200)
    return unknown;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day_of_month;
  if (!date.ok()) return unknown;
  return std::chrono::sys_days(date).time_since_epoch().count() * day + hours * hour + minutes * minute;
}

void find_date(std::string_view text, Timestamp& time) {
  for (size_t dash = text.find('-', 4); dash != npos; dash = text.find('-', dash + 1))
    if (read_date(text.substr(dash - 4), time)) {
      time.wall_origin = WallOrigin::shipper;
      return;
    }
}

// `text` runs on past the decorator's closing bracket.
void read_decorator(std::string_view text, Timestamp& time, Nanos& nanosecond_clock) {
  if (!is_digit(text[0]) || read_date(text, time)) return;
  Cursor cursor(text);
  const Nanos as_seconds = cursor.decimal(second);
  if (cursor.take("s")) {
    if (as_seconds < earliest_wall_clock) time.uptime = as_seconds;
  } else if (cursor.take("ms")) {
    const Nanos value = Cursor(text).decimal(millisecond);
    if (value < latest_wall_clock) (value < earliest_wall_clock ? time.uptime : time.wall) = value;
  } else if (cursor.take("ns") && nanosecond_clock == unknown) {
    // Of timenanos and uptimenanos, the latter comes last and so is met first.
    nanosecond_clock = Cursor(text).integer();
  }
}

bool is_clock(std::string_view decorator) {
  if (decorator.empty() || !is_digit(decorator[0])) return false;
  const std::string_view unit =
      decorator.substr(std::min(decorator.find_first_not_of("0123456789.,"), decorator.size()));
  return unit == "s" || unit == "ms" || unit == "ns" ||
         (decorator.size() >= date_shape.size() && decorator[13] == ':');
}

bool is_number(std::string_view decorator) {
  return !decorator.empty() && is_digit(decorator[0]) && decorator.find_first_not_of("0123456789 ") == npos;
}

bool is_level(std::string_view decorator) {
  Cursor cursor(decorator);
  return cursor.take("info") || cursor.take("debug") || cursor.take("trace") || cursor.take("warning");
}

// Removes "2015-02-20T14:50:39.533+0100: 16576,607:", or either half, from the end of `text`.
void take_stamps(std::string_view& text, Timestamp& time) {
  size_t begin = text.size() - 1;
  while (begin > 0 && is_digit(text[begin - 1])) --begin;
  if (text.size() - begin == 4 && begin >= 2 && (text[begin - 1] == '.' || text[begin - 1] == ',')) {
    for (--begin; begin > 0 && is_digit(text[begin - 1]);) --begin;
    const Nanos uptime = Cursor(text.substr(begin)).decimal(second);
    // Two threads that stamp at once write "12.34512.345: ", which is no time at all.
    const bool garbled =
        begin >= 2 && is_digit(text[begin - 2]) && (text[begin - 1] == '.' || text[begin - 1] == ',');
    if (!garbled && uptime < earliest_wall_clock) time.uptime = uptime;
    text = text.substr(0, begin);
    if (text.ends_with(' ')) text.remove_suffix(1);
  }
  constexpr size_t stamp_length = date_shape.size() + std::string_view(".533+0100:").size();
  if (text.size() >= stamp_length && read_date(text.substr(text.size() - stamp_length), time))
    text.remove_suffix(stamp_length);
}

}  // namespace

bool read_date(std::string_view text, Timestamp& time) {
  if (text.size() < date_shape.size() || text[4] != '-' || text[7] != '-' || text[13] != ':') return false;
  // In a log that is long enough to matter, most lines share their minute with the one before.
  thread_local char last_minute_text[16];
  thread_local Nanos last_minute = unknown;
  if (std::memcmp(last_minute_text, text.data(), sizeof last_minute_text) != 0) {
    text.copy(last_minute_text, sizeof last_minute_text);
    last_minute = read_minute(text);
  }
  Cursor cursor(text.substr(sizeof last_minute_text + 1));
  const Nanos seconds = cursor.decimal(second);
  if (last_minute < 0 || seconds < 0 || seconds > minute + second) return false;
  time.zone_minutes = static_cast<int16_t>(zone_minutes(cursor.rest()));
  time.wall = std::max(unknown, last_minute - time.zone_minutes * minute + seconds);
  return true;
}

// Their order is fixed: the clocks, the host, the process, the thread, the level and the tags.
[[gnu::noinline]] void DecoratorReader::learn(std::string_view text) {
  length_ = text.size();
  clock_count_ = process_begin_ = process_end_ = 0;
  may_be_thread_ = false;
  std::string_view following;
  for (int seen = 0; text.ends_with(']') && seen < 12; ++seen) {
    const size_t open = text.rfind('[');
    if (open == npos) break;
    const std::string_view decorator = text.substr(open + 1, text.size() - open - 2);
    if (is_clock(decorator)) {
      if (clock_count_ < max_clocks) clocks_[clock_count_++] = open + 1;
    } else if (clock_count_ == 0 && (is_number(decorator) || is_number(following) || is_level(following))) {
      // A number before a number is the process. A host before a number joins it.
      if (is_number(decorator) || process_end_ == 0) process_end_ = text.size() - 1;
      may_be_thread_ = is_number(decorator) ? !is_number(following) : may_be_thread_;
      process_begin_ = open + 1;
    }
    following = decorator;
    text = text.substr(0, open);
  }
  first_ = text.size();
}

void DecoratorReader::find_decorators(std::string_view text) {
  bool is_as_before = text.size() == length_ && clock_count_ > 0;
  for (size_t index = 0; is_as_before && index < clock_count_; ++index)
    is_as_before = text[clocks_[index] - 1] == '[';
  if (!is_as_before) learn(text);
}

[[gnu::flatten]] Timestamp DecoratorReader::time(std::string_view before, std::string_view after) {
  Timestamp time;
  while (before.ends_with(' ')) before.remove_suffix(1);
  if (before.ends_with(']')) {
    find_decorators(before);
    Nanos nanosecond_clock = unknown;
    for (size_t index = 0; index < clock_count_; ++index)
      read_decorator(before.substr(clocks_[index]), time, nanosecond_clock);
    Nanos& clock = nanosecond_clock < earliest_wall_clock ? time.uptime : time.wall;
    if (clock == unknown && nanosecond_clock < latest_wall_clock) clock = nanosecond_clock;
    before = before.substr(0, first_);
  } else if (before.ends_with(':')) {
    take_stamps(before, time);
  }
  if (time.wall == unknown && !before.empty()) {
    find_date(before, time);
    // JSON may have its time after the message.
    if (time.wall == unknown && before.starts_with('{')) find_date(after, time);
  }
  return time;
}

DecoratorReader::Process DecoratorReader::process(std::string_view before) {
  before.remove_suffix(1);
  find_decorators(before);
  // In the middle of a line and without a clock, brackets may be anything.
  if (clock_count_ == 0 && first_ > 0) return {};
  return {before.substr(process_begin_, process_end_ - process_begin_), may_be_thread_};
}

}  // namespace fermata::report
