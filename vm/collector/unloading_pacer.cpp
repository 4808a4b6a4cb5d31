#include "collector/unloading_pacer.hpp"

#include <algorithm>

#include "options/options.hpp"
#include "references/java_heap.hpp"
#include "support/metaspace_charge.hpp"

namespace fermata::vm {

UnloadingPacer::Advice UnloadingPacer::advise() {
  // Bytes of metaspace between two markings, at least: far from its limit, and near it.
  constexpr size_t usual_allowance = 4 * mib, least_allowance = 256 * kib;
  const size_t total = metaspace_bytes.load(std::memory_order_relaxed);
  const size_t live = metadata_after_marking_.load(std::memory_order_relaxed);
  // Reaching the limit would cost a full collection.
  const size_t half_of_room = std::max((options.max_metaspace_size - live) / 2, least_allowance);
  const auto exceeds = [&](size_t allowance, size_t times) {
    allowance = std::min(std::max({usual_allowance, live, allowance}), half_of_room);
    return total > std::max(live + allowance, options.metaspace_size) + (times - 1) * allowance;
  };
  if (!exceeds(0, 1)) return Advice::go_on;
  // A cycle takes time by the size of the heap, so a large heap is not marked for a few classes. What is
  // counted here is some eighth of the memory that they take.
  constexpr size_t heap_per_allowance = 64;
  const size_t by_heap = java_heap->statistics().old.used / heap_per_allowance;
  if (!exceeds(by_heap, 1)) return Advice::go_on;
  if (!has_requested_cycle_.exchange(true, std::memory_order_relaxed)) return Advice::request_cycle;
  // Beyond this, classes are coming faster than cycles end.
  return exceeds(by_heap, 2) ? Advice::await_cycle : Advice::go_on;
}

void UnloadingPacer::note_marking() {
  metadata_after_marking_.store(metaspace_bytes.load(std::memory_order_relaxed), std::memory_order_relaxed);
  has_requested_cycle_.store(false, std::memory_order_relaxed);
}

}  // namespace fermata::vm
