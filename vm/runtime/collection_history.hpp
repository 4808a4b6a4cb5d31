// The latest collections, for those who report on them. Written during stops and read in the running
// state, so it needs no lock.
#pragma once

#include <optional>

#include "heap/statistics.hpp"
#include "runtime/java_thread.hpp"

namespace fermata::vm {

struct CollectionRecord {
  bool is_full = false;
  const char* cause = nullptr;
  int64_t started_at = 0, ended_at = 0;  // Monotonic nanoseconds.
  HeapStatistics before, after;
};

void record_collection(const CollectionRecord& record);
std::optional<CollectionRecord> last_collection(bool is_full);

// The most that a space has held since the last call of forget_peak_usage for it.
using Space = SpaceUsage HeapStatistics::*;
size_t peak_usage(Space space);
void forget_peak_usage(Space space);

// For one reader, which gets the collections after its call of follow_collections, in order. If it falls
// far behind, it loses the oldest.
void follow_collections();
CollectionRecord await_next_collection(JavaThread& thread);

}  // namespace fermata::vm
