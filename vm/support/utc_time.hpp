// The present time as ISO 8601 has it. It takes no lock and no memory, so a signal handler may use it.
#pragma once

#include <fmt/core.h>

#include <chrono>

namespace fermata::vm {

class UtcTime {
 public:
  UtcTime() {
    using namespace std::chrono;
    const auto now = floor<milliseconds>(system_clock::now());
    const year_month_day date(floor<days>(now));
    const hh_mm_ss time(now - floor<days>(now));
    fmt::format_to_n(text_, sizeof text_ - 1, "{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}+0000", int{date.year()},
                     unsigned{date.month()}, unsigned{date.day()}, time.hours().count(),
                     time.minutes().count(), time.seconds().count(), time.subseconds().count());
  }

  std::string_view text() const { return text_; }

 private:
  char text_[32] = {};
};

}  // namespace fermata::vm
