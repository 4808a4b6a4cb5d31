#include "platform/processors.hpp"

#include <algorithm>
#include <atomic>

#include "support/basics.hpp"

namespace fermata::vm {
namespace {

// Quotas are in files, which take too long to read at every call. HotSpot keeps them as long.
constexpr int64_t nanoseconds_between_readings = 20'000'000;

struct Watch {
  int fixed_count = 0;
  ControlGroups groups;
  // The store to the second publishes the first, and pairs with the load in current_quota.
  std::atomic<size_t> quota{0};
  std::atomic<int64_t> next_reading{0};
};

Watch& watch = immortal<Watch>();

size_t current_quota() {
  const int64_t now = monotonic_nanoseconds();
  if (now >= watch.next_reading.load(std::memory_order_acquire)) {
    watch.quota.store(watch.groups.processor_limit(), std::memory_order_relaxed);
    watch.next_reading.store(now + nanoseconds_between_readings, std::memory_order_release);
  }
  return watch.quota.load(std::memory_order_relaxed);
}

}  // namespace

void watch_processors(int fixed_count, ControlGroups groups) {
  watch.fixed_count = fixed_count;
  watch.groups = std::move(groups);
  watch.next_reading = 0;
}

int available_processors() {
  if (watch.fixed_count > 0) return watch.fixed_count;
  return static_cast<int>(std::min<size_t>(usable_processors(), current_quota()));
}

}  // namespace fermata::vm
