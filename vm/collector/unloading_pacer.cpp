#include "collector/unloading_pacer.hpp"

#include <algorithm>

#include "options/options.hpp"
#include "support/metaspace_charge.hpp"

namespace fermata::vm {

UnloadingPacer::Advice UnloadingPacer::advise() {
  // Bytes of metaspace between two markings, at least: far from its limit, and near it.
  constexpr size_t usual_allowance = 4 * mib, least_allowance = 256 * kib;
  const size_t total = metaspace_bytes.load(std::memory_order_relaxed);
  const size_t live = metadata_after_marking_.load(std::memory_order_relaxed);
  // Reaching the limit would cost a full collection.
  const size_t half_of_room = std::max((options.max_metaspace_size - live) / 2, least_allowance);
  const size_t allowance = std::min(std::max(usual_allowance, live), half_of_room);
  const size_t threshold = std::max(live + allowance, options.metaspace_size);
  if (total <= threshold) return Advice::go_on;
  if (!has_requested_cycle_.exchange(true, std::memory_order_relaxed)) return Advice::request_cycle;
  // Beyond this, classes are coming faster than cycles end.
  return total > threshold + allowance ? Advice::await_cycle : Advice::go_on;
}

void UnloadingPacer::note_marking() {
  metadata_after_marking_.store(metaspace_bytes.load(std::memory_order_relaxed), std::memory_order_relaxed);
  has_requested_cycle_.store(false, std::memory_order_relaxed);
}

}  // namespace fermata::vm
