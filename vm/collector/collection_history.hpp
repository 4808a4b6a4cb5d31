// The latest collections, for those who report on them. All of this is for the running state, or a stop.
#pragma once

#include <deque>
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

// Keeps the last collection of each generation, and a queue of those that the follower has not read.
class CollectionHistory {
 public:
  explicit CollectionHistory(MemoryPools& memory_pools) : pools_(memory_pools) {}

  // As it ends. `cause` is a literal.
  void record(Collected collected, const char* cause, int64_t paused_nanoseconds, const PoolUsages& before);
  CollectionRecord last(Generation generation);
  // What the last collection of the pool left in it.
  SpaceUsage usage_after_collection(MemoryPool pool);

  // For one reader, the follower, which gets the collections after its call of `follow`, in order. If it
  // falls thousands behind, it loses the oldest.
  void follow();
  std::optional<CollectionRecord> take_next();
  // Returns once there is one to take, after wake_follower, or at the deadline. May return early.
  void await_next(JavaThread& thread, int64_t deadline);
  void wake_follower() { news_.grant(); }

 private:
  MemoryPools& pools_;
  Mutex<LockRank::collection_history> lock_;  // Taken only in the running state, so a stop finds it free.
  std::array<CollectionRecord, 2> last_by_generation_;
  PoolUsages after_collection_;
  std::optional<std::deque<CollectionRecord>> unread_;  // From when there is a follower.
  Permit news_;
};

}  // namespace fermata::vm
