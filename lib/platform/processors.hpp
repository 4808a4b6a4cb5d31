// How much of the machine this process may use, and so how long a thread should spin.
#pragma once

#include <algorithm>
#include <cstdint>

namespace fermata::internal {

struct Processors {
  static constexpr uint32_t no_quota = UINT32_MAX;

  // Reads the affinity mask and the control groups. Keeps errno.
  static Processors of_process();
  // The least quota of the process's control groups and their ancestors, in processors, rounded up.
  // `root` is put before /proc and /sys.
  static uint32_t read_quota(const char* root);

  // How much of `wanted_ns` to spin for, beside `others` threads that are running or spinning too.
  uint64_t spin_ns(uint32_t others, uint64_t wanted_ns) const {
    // Under a quota the threads do run at once, so a prompt answer is still cheaper than a sleep. But time
    // spent spinning is time for which the kernel later suspends them all.
    constexpr uint64_t frugal_ns = 2'000;
    if (others >= count) return 0;
    return others >= quota ? std::min(wanted_ns, frugal_ns) : wanted_ns;
  }

  uint32_t count;
  uint32_t quota;
};

}  // namespace fermata::internal
