// Keeps the last collection of each generation, and a queue of those that the follower has not read.
#include "collector/collection_history.hpp"

#include <deque>

#include "threads/states.hpp"

namespace fermata::vm {
namespace {

constexpr size_t most_unread = 4096;

constinit Mutex<LockRank::collection_history>
    history_lock;  // Taken only in the running state, so a stop finds it free.
constinit std::array<CollectionRecord, 2> last_by_generation;
constinit PoolUsages after_collection;
constinit std::deque<CollectionRecord>* unread = nullptr;  // Null until there is a follower.
constinit Permit news;

}  // namespace

void record_collection(Collected collected, const char* cause, int64_t paused_nanoseconds,
                       const PoolUsages& before) {
  const int64_t now = monotonic_nanoseconds();
  CollectionRecord record{collected, cause, {}, now - paused_nanoseconds, now, before, measure_pools()};
  const std::lock_guard lock(history_lock);
  CollectionRecord& last = last_by_generation[static_cast<size_t>(record.generation())];
  record.totals = {last.totals.count + 1, last.totals.nanoseconds + paused_nanoseconds};
  last = record;
  for (const MemoryPool pool : {pools::eden, pools::survivor, pools::old}) {
    if (record.has_collected(pool)) after_collection[pool] = record.after[pool];
  }
  if (unread == nullptr) return;
  if (unread->size() == most_unread) unread->pop_front();
  unread->push_back(record);
  news.grant();
}

CollectionRecord last_collection(Generation generation) {
  const std::lock_guard lock(history_lock);
  return last_by_generation[static_cast<size_t>(generation)];
}

SpaceUsage usage_after_collection(MemoryPool pool) {
  const std::lock_guard lock(history_lock);
  return after_collection[pool];
}

void follow_collections() {
  const std::lock_guard lock(history_lock);
  if (unread == nullptr) unread = new std::deque<CollectionRecord>();
}

std::optional<CollectionRecord> take_next_collection() {
  const std::lock_guard lock(history_lock);
  if (unread->empty()) return std::nullopt;
  const CollectionRecord record = unread->front();
  unread->pop_front();
  return record;
}

void await_collection(JavaThread& thread, int64_t deadline) {
  const BlockedScope blocked(thread);
  news.await(deadline);
}

void wake_follower() { news.grant(); }

}  // namespace fermata::vm
