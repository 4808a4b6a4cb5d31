// The kernel's clocks, and the VM's age, counted from when its library was loaded.
#pragma once

#include <ctime>

#include "support/basics.hpp"

namespace fermata::vm {

constexpr int64_t to_milliseconds(int64_t nanoseconds) { return nanoseconds / 1'000'000; }

// Nanoseconds; -1 if there is no such clock.
inline int64_t read_clock(clockid_t clock) {
  timespec now{};
  return clock_gettime(clock, &now) == 0 ? now.tv_sec * 1'000'000'000 + now.tv_nsec : -1;
}

inline int64_t milliseconds_since_epoch() { return to_milliseconds(read_clock(CLOCK_REALTIME)); }

inline const int64_t vm_loaded_at = monotonic_nanoseconds();

inline int64_t uptime_nanoseconds() { return monotonic_nanoseconds() - vm_loaded_at; }

// Since the epoch.
inline int64_t start_time_milliseconds() {
  static const int64_t start = to_milliseconds(read_clock(CLOCK_REALTIME) - uptime_nanoseconds());
  return start;
}

}  // namespace fermata::vm
