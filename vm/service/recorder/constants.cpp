// Invariant: no constant has been used in a later generation than those that it refers to. So they are
// dropped no earlier than it is.
#include "service/recorder/constants.hpp"

#include <atomic>
#include <deque>
#include <span>

#include "support/locks.hpp"

namespace fermata::vm::recorder {
namespace {

struct Entry {
  Constant constant;
  uint32_t used_in = 0;
};

constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
constexpr int index_bits = 13;

// Its top bits are an index.
uint64_t hash_of(ConstantKey key, uint32_t generation = 0) {
  constexpr int generation_shift = 16;
  return (key.id ^ (key.type | uint64_t{generation} << generation_shift) * golden_ratio) * golden_ratio;
}
size_t index_in(uint64_t hash) { return hash >> (64 - index_bits); }

struct Table {
  using Bucket = std::map<ConstantKey, Entry>;

  Mutex<LockRank::recorded_constants> lock;
  // The buckets are trees, and their number is fixed: growing would take milliseconds, without a poll.
  std::array<Bucket, 1 << index_bits> buckets;
  // The hashes of constants that have been used in this generation, with it. Most uses end here, without the
  // lock. Relaxed: a hit leads to no other memory.
  std::array<std::atomic<uint64_t>, 1 << index_bits> recent_uses{};
  uint32_t oldest_kept = 0;  // An entry from before this generation is only waiting to be erased.
  std::deque<std::pair<ConstantKey, size_t>> latest_strings;  // With their lengths.
  size_t latest_characters = 0;

  // Both change under the lock. Relaxed: a reader without it has a whole generation to notice.
  std::atomic<uint32_t> generation{1};
  std::atomic<size_t> new_bytes{0};

  Bucket& bucket_of(ConstantKey key) { return buckets[index_in(hash_of(key))]; }

  bool was_used_recently(ConstantKey key) const {
    const uint64_t hash = hash_of(key, generation.load(std::memory_order_relaxed));
    return recent_uses[index_in(hash)].load(std::memory_order_relaxed) == hash;
  }

  // NOLINTBEGIN(misc-no-recursion): as deep as class loaders and thread groups are nested.
  Entry* use(ConstantKey key) {
    Bucket& bucket = bucket_of(key);
    const auto found = bucket.find(key);
    if (found == bucket.end() || found->second.used_in < oldest_kept) return nullptr;
    Entry& entry = found->second;
    const uint32_t now = generation.load(std::memory_order_relaxed);
    if (std::exchange(entry.used_in, now) != now) use_all(entry.constant.references);
    const uint64_t hash = hash_of(key, now);
    recent_uses[index_in(hash)].store(hash, std::memory_order_relaxed);
    return &entry;
  }

  void use_all(std::span<const ConstantKey> keys) {
    for (const ConstantKey key : keys) {
      if (!was_used_recently(key)) use(key);
    }
  }
  // NOLINTEND(misc-no-recursion)
};

Table& table() {
  static Table& only = immortal<Table>();
  return only;
}

}  // namespace

uint64_t id_from(std::string_view identity) {
  constexpr uint64_t mask = (uint64_t{1} << 56) - 1;
  return std::max<uint64_t>(std::hash<std::string_view>()(identity) & mask, 1);
}

bool use_constant(ConstantKey key) {
  if (table().was_used_recently(key)) return true;
  const std::lock_guard lock(table().lock);
  return table().use(key) != nullptr;
}

void add_constant(const RecordType& type, uint64_t id, std::string bytes) {
  std::vector<ConstantKey> references;
  Input input(bytes);
  RepeatFilter repeats;
  scan_value(input, type, [&](ConstantKey key) {
    if (!repeats.has_seen(key)) references.push_back(key);
  });
  references.shrink_to_fit();
  const size_t size = sizeof(Entry) + bytes.size() + references.size() * sizeof(ConstantKey);
  const std::lock_guard lock(table().lock);
  table().use_all(references);
  const ConstantKey key{type.id, id};
  table().bucket_of(key)[key] = {{std::move(bytes), std::move(references)}, constant_generation()};
  table().new_bytes.fetch_add(size, std::memory_order_relaxed);
}

void add_string_constant(const RecordType& string_type, uint64_t id, std::u16string_view text) {
  // A little beyond the two limits at which the JDK's StringPool forgets all.
  constexpr size_t most_strings = 34'000, most_characters = 17 * mib;
  std::string bytes;
  put_string(bytes, text);
  add_constant(string_type, id, std::move(bytes));
  const std::lock_guard lock(table().lock);
  auto& latest = table().latest_strings;
  latest.emplace_back(ConstantKey{string_type.id, id}, text.size());
  table().latest_characters += text.size();
  for (; latest.size() > most_strings || table().latest_characters > most_characters; latest.pop_front())
    table().latest_characters -= latest.front().second;
}

std::optional<Constant> copy_constant(ConstantKey key) {
  const std::lock_guard lock(table().lock);
  const Entry* entry = table().use(key);
  return entry != nullptr ? std::optional(entry->constant) : std::nullopt;
}

uint32_t constant_generation() { return table().generation.load(std::memory_order_relaxed); }

bool are_many_constants_new() { return table().new_bytes.load(std::memory_order_relaxed) > 8 * mib; }

void drop_unused_constants() {
  Table& all = table();
  // From the newest down, so that strings which leave the front meanwhile make this skip none.
  for (size_t index = SIZE_MAX; index > 0;) {
    const std::lock_guard lock(all.lock);
    index = std::min(index, all.latest_strings.size());
    if (index > 0) all.use(all.latest_strings[--index].first);
  }
  {
    const std::lock_guard lock(all.lock);
    all.oldest_kept = all.generation.fetch_add(1, std::memory_order_relaxed);
    all.new_bytes.store(0, std::memory_order_relaxed);
  }
  for (Table::Bucket& bucket : all.buckets) {
    const std::lock_guard lock(all.lock);
    std::erase_if(bucket, [&](const auto& each) { return each.second.used_in < all.oldest_kept; });
  }
}

}  // namespace fermata::vm::recorder
