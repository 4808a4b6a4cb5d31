// The kinds of memory that monitoring is told about. All of this is for the running state, or a stop.
#pragma once

#include <array>

#include "heap/statistics.hpp"

namespace fermata::vm {

namespace pools {
// The metaspace includes the class space, as on HotSpot.
enum MemoryPool : uint8_t { eden, survivor, old, metaspace, class_space, code_cache, count };
}  // namespace pools
using pools::MemoryPool;

constexpr size_t no_limit = SIZE_MAX;  // As a SpaceUsage's max.
using PoolUsages = std::array<SpaceUsage, pools::count>;

// Also raises the peaks, so call it before freeing memory.
PoolUsages measure_pools();

// When the pool held the most, since the start or the last reset.
SpaceUsage peak_usage(MemoryPool pool);
void reset_peak_usage(MemoryPool pool);

}  // namespace fermata::vm
