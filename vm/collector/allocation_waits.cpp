#include "collector/allocation_waits.hpp"

#include <fmt/core.h>

#include "logging/log.hpp"
#include "safepoints/safepoint_log.hpp"
#include "threads/recorder_events.hpp"
#include "threads/states.hpp"

namespace fermata::vm {

void AllocationWaits::note(JavaThread& thread, AllocationWait kind, int64_t nanoseconds, size_t size) {
  constexpr int64_t least_logged_assist = 1'000'000;
  Counters& counters = by_kind_[static_cast<size_t>(kind)];
  ++counters.count;
  counters.nanoseconds += nanoseconds;
  for (int64_t seen = counters.longest;
       seen < nanoseconds && !counters.longest.compare_exchange_weak(seen, nanoseconds);) {
  }
  const bool is_stall = kind == AllocationWait::stall;
  if (!is_stall && nanoseconds < least_logged_assist) return;
  if (RecorderEvents* recorder = active_recorder())
    recorder->waited_for_memory(thread, monotonic_nanoseconds() - nanoseconds, size, is_stall);
  if (!is_logged(LogTopic::gc)) return;
  const std::string line = fmt::format("Allocation {} ({}) {:.3f}ms", is_stall ? "Stall" : "Assist",
                                       describe_name(thread), static_cast<double>(nanoseconds) / 1e6);
  const BlockedScope blocked(thread);
  write_log(LogTopic::gc, line);
}

AllocationWaits::Totals AllocationWaits::totals(AllocationWait kind) const {
  const Counters& counters = by_kind_[static_cast<size_t>(kind)];
  return {counters.count, counters.nanoseconds, counters.longest};
}

}  // namespace fermata::vm
