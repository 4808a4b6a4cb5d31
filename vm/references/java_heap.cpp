#include "references/java_heap.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "options/options.hpp"
#include "references/heap_access.hpp"

namespace fermata::vm {
namespace {

HeapSettings settings_from_options() {
  constexpr size_t most_default_scavengers = 8;
  constexpr size_t longest_goal = 1'000'000;  // In milliseconds. A longer one would overflow.
  const bool has_thread_count = options.collector_threads != 0;
  const auto processors = static_cast<size_t>(options.processor_count);
  // As on HotSpot, three quarters of the young generation are for new objects.
  return {.max_size = options.max_heap_size,
          .initial_size = options.initial_heap_size,
          .least_size = options.least_heap_size,
          .least_nursery_size = options.initial_young_size / 4 * 3,
          .most_nursery_size = options.young_size / 4 * 3,
          .has_chosen_least_nursery = options.initial_young_size > Options::least_young_size,
          .pause_goal_nanoseconds =
              static_cast<int64_t>(std::min(options.pause_goal_milliseconds, longest_goal)) * 1'000'000,
          .marking_start_percent = options.marking_start_percent,
          .processors = processors,
          .most_scavengers =
              has_thread_count ? options.collector_threads : std::min(processors, most_default_scavengers),
          .always_shares = has_thread_count,
          .touches_initial_size = options.touches_initial_heap,
          .uses_huge_pages = options.uses_huge_pages,
          .uses_allocation_buffers = options.collect_every == 0,  // Only the slow path counts allocations.
          .always_defragments = options.mark_a_lot,
          .verifies = options.verify_heap};
}

// With waste and tables, a full heap takes more than its limit. Under `ulimit -v` it gets as much of that as
// leaves room for the rest of the process.
size_t expected_footprint(const HeapSettings& settings) {
  constexpr size_t for_the_rest = 768 * mib;
  const size_t limit = std::min(settings.max_size, HeapSettings::largest_size);
  const size_t room = address_space_limit() - std::min(address_space_limit(), for_the_rest);
  const size_t waste = std::min(limit / 4, limit / 16 + 512 * mib);
  return std::clamp(room, limit, limit + waste);
}

}  // namespace

void create_java_heap() {
  reference_encoding = {.is_compressed = options.compress_references,
                        .is_scrambled = options.scramble_references};
  const HeapSettings settings = settings_from_options();
  try {
    if (!set_aside_for_growth(expected_footprint(settings))) throw std::bad_alloc();
    java_heap = new Heap(settings, java_barrier, class_groups);
  } catch (const std::bad_alloc&) {
    throw StartupError{fmt::format("Could not reserve address space for a heap of {} MiB; try a smaller -Xmx",
                                   settings.max_size / mib)};
  }
}

}  // namespace fermata::vm
