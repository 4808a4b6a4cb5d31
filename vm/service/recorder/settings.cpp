#include "service/recorder/settings.hpp"

#include <set>

#include "support/locks.hpp"

namespace fermata::vm::recorder {
namespace {

Mutex<LockRank::recorder_settings> exclusions_lock;
auto& excluded_threads = immortal<std::set<int64_t>>();
// Spares most threads the lock. A bit for each remainder of an excluded id; it changes under the lock.
constinit std::atomic<uint64_t> excluded_remainders{0};

uint64_t bit_of(int64_t thread_id) { return uint64_t{1} << (thread_id & 63); }

}  // namespace

bool is_excluded(int64_t thread_id) {
  if ((excluded_remainders & bit_of(thread_id)) == 0) return false;
  const std::lock_guard lock(exclusions_lock);
  return excluded_threads.contains(thread_id);
}

void set_excluded(int64_t thread_id, bool excludes) {
  const std::lock_guard lock(exclusions_lock);
  if (excludes) {
    excluded_threads.insert(thread_id);
  } else {
    excluded_threads.erase(thread_id);
  }
  uint64_t remainders = 0;
  for (const int64_t id : excluded_threads) remainders |= bit_of(id);
  excluded_remainders = remainders;
}

}  // namespace fermata::vm::recorder
