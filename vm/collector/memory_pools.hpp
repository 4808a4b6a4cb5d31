// The kinds of memory that monitoring is told about. All of this is for the running state, or a stop.
#pragma once

#include <array>

#include "heap/statistics.hpp"
#include "support/locks.hpp"

namespace fermata::vm {

namespace pools {
// The metaspace includes the class space, as on HotSpot.
enum MemoryPool : uint8_t { eden, survivor, old, metaspace, class_space, code_cache, count };
}  // namespace pools
using pools::MemoryPool;

constexpr size_t no_limit = SIZE_MAX;  // As a SpaceUsage's max.
using PoolUsages = std::array<SpaceUsage, pools::count>;

class MemoryPools {
 public:
  // Also raises the peaks, so call it before freeing memory.
  PoolUsages measure();

  // When the pool held the most, since the start or the last reset.
  SpaceUsage peak(MemoryPool pool);
  void reset_peak(MemoryPool pool);

 private:
  PoolUsages measure_and_raise_peaks();

  Mutex<LockRank::pool_peaks> lock_;  // Taken only in the running state, so a stop finds it free.
  PoolUsages peaks_;
};

}  // namespace fermata::vm
