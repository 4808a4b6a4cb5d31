// The time that threads lose to the collector outside its stops. A log of stops alone would hide it.
#pragma once

#include <array>
#include <atomic>

#include "threads/java_thread.hpp"

namespace fermata::vm {

enum class AllocationWait : uint8_t {
  assist,  // The thread has marked for a while, since the marking was behind.
  stall,   // The heap had no room.
};

class AllocationWaits {
 public:
  struct Totals {
    int64_t count, nanoseconds, longest;
  };

  // By the thread that has waited. It logs every stall, and an assist that was long enough to be felt.
  void note(JavaThread& thread, AllocationWait kind, int64_t nanoseconds, size_t size);
  // For any state.
  Totals totals(AllocationWait kind) const;

 private:
  // Statistics, with no partners.
  struct Counters {
    std::atomic<int64_t> count{0}, nanoseconds{0}, longest{0};
  };

  std::array<Counters, 2> by_kind_;
};

}  // namespace fermata::vm
