#include "collector/memory_pools.hpp"

#include "frames/compiler_counts.hpp"
#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "support/locks.hpp"
#include "support/metaspace.hpp"

namespace fermata::vm {
namespace {

constinit PoolUsages peaks;
constinit Mutex<LockRank::pool_peaks>
    peaks_lock;  // Taken only in the running state, so a stop finds it free.

// These take memory as they need it.
SpaceUsage measure(const std::atomic<size_t>& count, size_t limit) {
  const size_t used = count.load(std::memory_order_relaxed);  // A statistic, with no partner.
  return {.used = used, .committed = used, .max = limit};
}

// Needs peaks_lock, so that no measurement from before a reset raises a peak after it.
PoolUsages measure_and_raise_peaks() {
  const HeapStatistics heap = java_heap->statistics();
  const PoolUsages usages{heap.eden,
                          heap.survivor,
                          heap.old,
                          measure(metaspace_bytes, options.max_metaspace_size),
                          measure(class_space_bytes, options.max_class_space_size),
                          measure(compiler_counts.code_bytes, options.code_cache_size)};
  for (size_t pool = 0; pool < pools::count; ++pool) {
    if (usages[pool].used >= peaks[pool].used) peaks[pool] = usages[pool];
  }
  return usages;
}

}  // namespace

PoolUsages measure_pools() {
  const std::lock_guard lock(peaks_lock);
  return measure_and_raise_peaks();
}

SpaceUsage peak_usage(MemoryPool pool) {
  const std::lock_guard lock(peaks_lock);
  measure_and_raise_peaks();
  return peaks[pool];
}

void reset_peak_usage(MemoryPool pool) {
  const std::lock_guard lock(peaks_lock);
  peaks[pool] = {};
  measure_and_raise_peaks();
}

}  // namespace fermata::vm
