// A number's low half is the index of an entry, and its high half counts the methods that have had that
// entry. So entries are reused, and numbers are not.
#include "objects/method_ids.hpp"

#include <array>
#include <bit>
#include <vector>

#include "objects/members.hpp"

namespace fermata::vm {
namespace {

struct Entry {
  std::atomic<uint64_t> number{0};  // 0 while the entry is vacant.
  Method* method = nullptr;
};

constexpr uint64_t one_use = uint64_t{1} << 32;

// Chunk n has the indices that are n bits wide. So the table grows without moving, and lookups take no lock.
constexpr uint32_t first_index = 256;
constinit std::array<std::atomic<Entry*>, 33> chunks{};

Mutex<LockRank::method_ids> table_lock;  // For making and giving up numbers. Its holder takes no other.
uint32_t next_index = first_index;
auto& next_numbers = immortal<std::vector<uint64_t>>();  // One for each vacant entry.

// Null if the table has not grown that far.
Entry* entry_of(uint64_t number) {
  const auto index = static_cast<uint32_t>(number);
  // Pairs with the store in take_number.
  Entry* chunk = chunks[std::bit_width(index)].load(std::memory_order_acquire);
  return chunk != nullptr ? chunk + (index - std::bit_floor(index)) : nullptr;
}

uint64_t take_number() {
  if (!next_numbers.empty()) {
    const uint64_t number = next_numbers.back();
    next_numbers.pop_back();
    return number;
  }
  if (std::has_single_bit(next_index))
    chunks[std::bit_width(next_index)].store(new Entry[next_index], std::memory_order_release);
  return one_use + next_index++;
}

}  // namespace

// Relaxed: no other thread can reach the method, and the stop orders the entry's store with lookups.
void MethodId::give_up() {
  const uint64_t number = number_.load(std::memory_order_relaxed);
  if (number == 0) return;
  number_.store(0, std::memory_order_relaxed);
  const std::lock_guard lock(table_lock);
  entry_of(number)->number.store(0, std::memory_order_relaxed);
  const bool is_worn_out = number + one_use < number;
  if (!is_worn_out) next_numbers.push_back(number + one_use);
}

uint64_t MethodId::of(Method& method) {
  std::atomic<uint64_t>& own = method.id.number_;
  // Pairs with the last store below.
  if (const uint64_t number = own.load(std::memory_order_acquire)) return number;
  const std::lock_guard lock(table_lock);
  if (const uint64_t number = own.load(std::memory_order_relaxed)) return number;
  const uint64_t number = take_number();
  Entry& entry = *entry_of(number);
  entry.method = &method;
  entry.number.store(number, std::memory_order_release);  // Pairs with the load in find.
  own.store(number, std::memory_order_release);
  return number;
}

Method* MethodId::find(uint64_t number) {
  const Entry* entry = entry_of(number);
  return entry != nullptr && entry->number.load(std::memory_order_acquire) == number ? entry->method
                                                                                     : nullptr;
}

}  // namespace fermata::vm
