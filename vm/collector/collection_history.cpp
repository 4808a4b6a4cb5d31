#include "collector/collection_history.hpp"

#include "threads/states.hpp"

namespace fermata::vm {
namespace {

constexpr size_t most_unread = 4096;

}  // namespace

void CollectionHistory::record(Collected collected, const char* cause, int64_t paused_nanoseconds,
                               const PoolUsages& before) {
  const int64_t now = monotonic_nanoseconds();
  CollectionRecord entry{collected, cause, {}, now - paused_nanoseconds, now, before, pools_.measure()};
  const std::lock_guard lock(lock_);
  CollectionRecord& latest = last_by_generation_[static_cast<size_t>(entry.generation())];
  entry.totals = {latest.totals.count + 1, latest.totals.nanoseconds + paused_nanoseconds};
  latest = entry;
  for (const MemoryPool pool : {pools::eden, pools::survivor, pools::old}) {
    if (entry.has_collected(pool)) after_collection_[pool] = entry.after[pool];
  }
  if (!unread_) return;
  if (unread_->size() == most_unread) unread_->pop_front();
  unread_->push_back(entry);
  news_.grant();
}

CollectionRecord CollectionHistory::last(Generation generation) {
  const std::lock_guard lock(lock_);
  return last_by_generation_[static_cast<size_t>(generation)];
}

SpaceUsage CollectionHistory::usage_after_collection(MemoryPool pool) {
  const std::lock_guard lock(lock_);
  return after_collection_[pool];
}

void CollectionHistory::follow() {
  const std::lock_guard lock(lock_);
  if (!unread_) unread_.emplace();
}

std::optional<CollectionRecord> CollectionHistory::take_next() {
  const std::lock_guard lock(lock_);
  if (unread_->empty()) return std::nullopt;
  const CollectionRecord entry = unread_->front();
  unread_->pop_front();
  return entry;
}

void CollectionHistory::await_next(JavaThread& thread, int64_t deadline) {
  const BlockedScope blocked(thread);
  news_.await(deadline);
}

}  // namespace fermata::vm
