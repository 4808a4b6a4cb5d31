// The latest collections, for those who report on them. All of this is for the running state, or a stop.
#pragma once

#include <optional>

#include "collector/memory_pools.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

// By a young collection, a concurrent cycle and a full collection.
enum class Collected : uint8_t { young, old, everything };
// Monitoring knows a collector for each. The second has both the cycles and the full collections.
enum class Generation : uint8_t { young, old };

struct CollectionRecord {
  Collected collected = Collected::young;
  const char* cause = nullptr;
  CollectorTotals totals;  // Of its generation, with this one. The count is 0 if there has been none.
  // Monotonic nanoseconds. Tools take the duration for a pause, so a cycle's is that of its stops.
  int64_t started_at = 0, ended_at = 0;
  PoolUsages before, after;

  Generation generation() const {
    return collected == Collected::young ? Generation::young : Generation::old;
  }
  bool has_collected(MemoryPool pool) const {
    return pool == pools::old ? collected != Collected::young
                              : pool < pools::old && collected != Collected::old;
  }
};

// As it ends. `cause` is a literal.
void record_collection(Collected collected, const char* cause, int64_t paused_nanoseconds,
                       const PoolUsages& before);
CollectionRecord last_collection(Generation generation);
// What the last collection of the pool left in it.
SpaceUsage usage_after_collection(MemoryPool pool);

// For one reader, which gets the collections after its call of follow_collections, in order. If it falls
// thousands behind, it loses the oldest.
void follow_collections();
std::optional<CollectionRecord> take_next_collection();
// Returns once there is one to take, after wake_follower, or at the deadline. May return early.
void await_collection(JavaThread& thread, int64_t deadline);
void wake_follower();

}  // namespace fermata::vm
