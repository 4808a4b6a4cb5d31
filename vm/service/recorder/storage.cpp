#include "service/recorder/storage.hpp"

#include <cstring>
#include <deque>
#include <set>

#include "service/recorder/constants.hpp"
#include "service/recorder/settings.hpp"
#include "support/locks.hpp"

namespace fermata::vm::recorder {
namespace {

// Below malloc's threshold for mapping, so that making and freeing one takes no system call as a rule.
constexpr size_t block_size = 64 * kib;
constexpr size_t bytes_per_alarm = mib;
// The disk may fall this far behind, also where `memorysize` is less.
constexpr size_t least_backlog = 64 * mib;

struct Storage {
  Mutex<LockRank::recorded_events> lock;
  std::deque<Block> blocks;
  std::string open_block;
  size_t bytes = 0;  // In `blocks`.
  size_t bytes_since_alarm = 0, lost_bytes = 0;
  bool has_disk = false;
  std::set<ThreadBuffer*> buffers;
  Permit alarm;

  void close_block() {
    if (open_block.empty()) return;
    if (open_block.size() < open_block.capacity() / 2) open_block.shrink_to_fit();
    bytes += open_block.size();
    blocks.push_back(std::make_shared<const std::string>(std::exchange(open_block, {})));
    const size_t limit = std::max<size_t>(settings.memory_size, has_disk ? least_backlog : 0);
    for (; bytes > limit && blocks.size() > 1; blocks.pop_front()) {
      bytes -= blocks.front()->size();
      if (has_disk) lost_bytes += blocks.front()->size();
    }
  }

  void add(std::string_view events) {
    if (events.empty()) return;
    if (open_block.size() + events.size() > block_size) close_block();
    if (open_block.empty()) open_block.reserve(block_size);
    open_block += events;
    bytes_since_alarm += events.size();
    const bool is_due = (has_disk && bytes_since_alarm >= bytes_per_alarm) || are_many_constants_new();
    if (is_due && bytes_since_alarm >= block_size) {
      bytes_since_alarm = 0;
      alarm.grant();
    }
  }
};

Storage& storage() {
  static Storage& only = immortal<Storage>();
  return only;
}

}  // namespace

void store_events(std::string_view events) {
  const std::lock_guard lock(storage().lock);
  storage().add(events);
}

ThreadBuffer::ThreadBuffer() {
  renew(0, 0);
  const std::lock_guard lock(storage().lock);
  storage().buffers.insert(this);
}

ThreadBuffer::~ThreadBuffer() {
  const std::lock_guard lock(storage().lock);
  drain();
  storage().buffers.erase(this);
}

void ThreadBuffer::drain() {
  char* const committed = committed_.load(std::memory_order_acquire);
  if (!discards_) storage().add({taken_, committed});
  taken_ = committed;
}

void ThreadBuffer::renew(size_t used, size_t wanted) {
  // Twice what is needed, or a long event would be copied again for each of its fields.
  const size_t size = std::max<size_t>(settings.thread_buffer_size, 2 * (used + wanted));
  auto other = size != size_ ? std::make_unique_for_overwrite<char[]>(size) : nullptr;
  const std::lock_guard lock(storage().lock);
  drain();
  if (other != nullptr) std::swap(memory_, other);
  if (used != 0) std::memmove(start(), taken_, used);
  size_ = size;
  taken_ = start();
  committed_.store(start(), std::memory_order_relaxed);  // The lock orders it.
}

void ThreadBuffer::set_discards(bool discards) {
  if (discards == discards_) return;
  const std::lock_guard lock(storage().lock);
  drain();
  discards_ = discards;
}

std::vector<Block> gather_events(bool takes) {
  Storage& all = storage();
  // One at a time, since a running thread that waits for the lock cannot reach a safepoint.
  for (ThreadBuffer* last = nullptr;;) {
    const std::lock_guard lock(all.lock);
    const auto next = all.buffers.upper_bound(last);
    if (next == all.buffers.end()) break;
    last = *next;
    last->drain();
  }
  const std::lock_guard lock(all.lock);
  all.close_block();
  all.bytes_since_alarm = 0;
  std::vector<Block> gathered(all.blocks.begin(), all.blocks.end());
  if (takes) {
    all.blocks.clear();
    all.bytes = 0;
  }
  return gathered;
}

void set_has_disk(bool has_disk) {
  const std::lock_guard lock(storage().lock);
  storage().has_disk = has_disk;
}

size_t take_lost_bytes() {
  const std::lock_guard lock(storage().lock);
  return std::exchange(storage().lost_bytes, 0);
}

void note_lost_bytes(size_t size) {
  const std::lock_guard lock(storage().lock);
  storage().lost_bytes += size;
}

Permit& storage_alarm() { return storage().alarm; }

}  // namespace fermata::vm::recorder
