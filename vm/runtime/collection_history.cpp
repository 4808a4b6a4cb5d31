// Keeps the last collection of each kind, and a ring of those that the follower has not read.
#include "runtime/collection_history.hpp"

#include <array>
#include <mutex>

namespace fermata::vm {
namespace {

constinit std::optional<CollectionRecord> last_young, last_full;

constinit std::array<CollectionRecord, 64> ring;
constinit bool is_followed = false;
constinit std::atomic<uint32_t> written{0};  // Atomic only for the futex: stops order it with the ring.
constinit uint32_t consumed = 0;

// Only `used` matters. The lock is taken only in the running state, so a stop finds it free.
constinit HeapStatistics peaks;
constinit std::mutex peaks_lock;

size_t raise_peak(Space space, const HeapStatistics& heap) {
  const std::lock_guard lock(peaks_lock);
  return (peaks.*space).used = std::max((peaks.*space).used, (heap.*space).used);
}

}  // namespace

void record_collection(const CollectionRecord& record) {
  (record.is_full ? last_full : last_young) = record;
  for (const Space space : {&HeapStatistics::eden, &HeapStatistics::survivor, &HeapStatistics::old}) {
    raise_peak(space, record.before);
  }
  if (!is_followed) return;
  if (written - consumed == ring.size()) ++consumed;
  ring[written++ % ring.size()] = record;
  futex_wake(written);
}

std::optional<CollectionRecord> last_collection(bool is_full) { return is_full ? last_full : last_young; }

size_t peak_usage(Space space) { return raise_peak(space, heap_statistics()); }

void forget_peak_usage(Space space) {
  const std::lock_guard lock(peaks_lock);
  (peaks.*space).used = 0;
}

void follow_collections() { is_followed = true; }

CollectionRecord await_next_collection(JavaThread& thread) {
  while (written == consumed) {
    const uint32_t seen = consumed;
    const BlockedScope blocked(thread);
    futex_wait(written, seen);
  }
  return ring[consumed++ % ring.size()];
}

}  // namespace fermata::vm
