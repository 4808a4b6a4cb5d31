// What the heap tells about itself.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fermata::vm {

enum class CollectionKind : uint8_t {
  young,
  tenuring,    // Young, and leaves not even a large object young.
  full,        // Marks, sweeps and compacts in one stop.
  thorough,    // Full, and then returns free memory to the system.
  last_resort  // Thorough, and clears soft references.
};

struct SpaceUsage {
  size_t used = 0, committed = 0, max = 0;
};

struct CollectorTotals {
  int64_t count = 0, nanoseconds = 0;
};

struct HeapStatistics {
  SpaceUsage eden, old;  // The first is the nursery. Large arrays count as old.
  CollectorTotals young, full;
  CollectorTotals concurrent;  // The cycles that have ended, and the time in their stops.
  int64_t last_resorts = 0;
  int64_t tenured_in_place = 0;  // Of the nurseries; the others were evacuated.
  int64_t last_full_at = 0;      // Or concurrent cycle, in monotonic nanoseconds.

  size_t used() const { return eden.used + old.used; }
  size_t committed() const { return eden.committed + old.committed; }
  SpaceUsage whole() const { return {used(), committed()}; }
};

}  // namespace fermata::vm
