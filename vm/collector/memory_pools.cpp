#include "collector/memory_pools.hpp"

#include "frames/compiler_counts.hpp"
#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "support/metaspace_charge.hpp"

namespace fermata::vm {
namespace {

// These take memory as they need it.
SpaceUsage usage_of(const std::atomic<size_t>& count, size_t limit) {
  const size_t used = count.load(std::memory_order_relaxed);  // A statistic, with no partner.
  return {.used = used, .committed = used, .max = limit};
}

}  // namespace

// Needs the lock, so that no measurement from before a reset raises a peak after it.
PoolUsages MemoryPools::measure_and_raise_peaks() {
  const HeapStatistics heap = java_heap->statistics();
  const PoolUsages usages{heap.eden,
                          {},  // What survives a young collection is old at once.
                          heap.old,
                          usage_of(metaspace_bytes, options.max_metaspace_size),
                          usage_of(class_space_bytes, options.max_class_space_size),
                          usage_of(compiler_counts.code_bytes, options.code_cache_size)};
  for (size_t pool = 0; pool < pools::count; ++pool) {
    if (usages[pool].used >= peaks_[pool].used) peaks_[pool] = usages[pool];
  }
  return usages;
}

PoolUsages MemoryPools::measure() {
  const std::lock_guard lock(lock_);
  return measure_and_raise_peaks();
}

SpaceUsage MemoryPools::peak(MemoryPool pool) {
  const std::lock_guard lock(lock_);
  measure_and_raise_peaks();
  return peaks_[pool];
}

void MemoryPools::reset_peak(MemoryPool pool) {
  const std::lock_guard lock(lock_);
  peaks_[pool] = {};
  measure_and_raise_peaks();
}

}  // namespace fermata::vm
