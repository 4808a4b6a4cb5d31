#include "heap/spaces/young_space.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "objects/class.hpp"

namespace fermata::vm {
namespace {

// Room for a few threads to pass the test at once.
constexpr size_t touching_distance = 64 * kib;

constexpr size_t survivor_spaces_per_generation = 8;  // By size.
// As a class id, a word of these lies outside the class space.
constexpr char poison_byte = '\xdc';

// Of sorted ranges, those that end after the address.
std::span<const AddressRange> ranges_after(std::span<const AddressRange> ranges, char* address) {
  return {std::ranges::upper_bound(ranges, address, {}, &AddressRange::end), ranges.end()};
}

}  // namespace

// The counters of eden publish nothing, so all their accesses are relaxed and pair only with each other.
// Stops order them with the collector's work.

YoungSpace::YoungSpace(AddressRange addresses, size_t size, CardTable card_table)
    : backing_(addresses, card_table), memory_{addresses.start, size} {
  if (!backing_.commit_small_pages(size)) throw std::bad_alloc();
  const size_t survivor_size = align_up(size / survivor_spaces_per_generation, 4 * kib);
  survivors_ = {memory_.start, survivor_size};
  eden_ = {survivors_.end(), size - 2 * survivor_size};
  for (const AddressRange range : {survivors_, eden_, other_survivors()}) prefer_huge_pages(range);
}

template <typename Visit>
void YoungSpace::for_each_part_between_stranded(AddressRange range, Visit visit) const {
  char* start = range.start;
  for (const AddressRange array : ranges_after(stranded_, start)) {
    if (!range.contains(array.start)) break;
    visit(start, array.start);
    start = array.end();
  }
  visit(start, range.end());
}

bool YoungSpace::has_stranded_in(AddressRange range) const {
  const std::span<const AddressRange> later = ranges_after(stranded_, range.start);
  return !later.empty() && range.contains(later.front().start);
}

char* YoungSpace::find_room(char* start, size_t size) const {
  for (const AddressRange array : ranges_after(stranded_, start)) {
    if (start + size <= array.start) break;
    start = array.end();
  }
  return start;
}

char* YoungSpace::claim(size_t size) {
  size_t used = eden_used_.load(std::memory_order_relaxed), end = 0;
  char* start = nullptr;
  do {
    start = find_room(eden_.start + used, size);
    end = start + size - eden_.start;
    if (end > eden_limit_.load(std::memory_order_relaxed)) return nullptr;
  } while (!eden_used_.compare_exchange_weak(used, end, std::memory_order_relaxed));
  for_each_part_between_stranded({eden_.start + used, end - size - used}, mark_gap);
  return static_cast<char*>(std::memset(start, 0, size));
}

Object* YoungSpace::allocate(AllocationBuffer& buffer, size_t size, size_t buffer_size) {
  FERMATA_VM_ASSERT(size >= sizeof(Object) && size % Object::alignment == 0);
  const bool replaces_buffer = size <= buffer_size / 4;
  char* start = claim(replaces_buffer ? buffer_size : size);
  if (start == nullptr) return nullptr;
  if (replaces_buffer) {
    buffer.retire();
    buffer.top = start + size;
    buffer.end = start + buffer_size;
  }
  buffer.bytes_taken += replaces_buffer ? buffer_size : size;
  return reinterpret_cast<Object*>(start);
}

void YoungSpace::limit_eden(size_t bytes) {
  eden_limit_.store(std::min(bytes, eden_.size), std::memory_order_relaxed);
}

bool YoungSpace::is_eden_crowded(size_t most_size) const {
  // An array costs its own size, and a gap before it that is too small to use.
  const size_t most_waste = stranded_.size() * 2 * most_size;
  return most_waste > eden_limit_.load(std::memory_order_relaxed) / 2;
}

bool YoungSpace::is_near_untouched_pages() const {
  return eden_touched_.load(std::memory_order_relaxed) <
         std::min(used_eden().size + touching_distance, eden_.size);
}

void YoungSpace::touch_next_pages() {
  size_t touched = eden_touched_.load(std::memory_order_relaxed);
  const size_t step = touched < huge_page_size ? touching_distance : huge_page_size;
  const size_t end = std::min(touched + step, eden_.size);
  backing_.touch_pages({eden_.start + touched, end - touched});
  eden_touched_.compare_exchange_strong(touched, end, std::memory_order_relaxed);
}

AddressRange YoungSpace::used_eden() const {
  return {eden_.start, eden_used_.load(std::memory_order_relaxed)};
}

std::vector<AddressRange> YoungSpace::used_ranges() const {
  std::vector<AddressRange> ranges{used_survivors(), used_eden()};
  std::ranges::copy_if(stranded_, std::back_inserter(ranges),
                       [this](AddressRange array) { return !used_eden().contains(array.start); });
  return ranges;
}

AddressRange YoungSpace::other_survivors() const {
  return {survivors_.start == memory_.start ? eden_.end() : memory_.start, survivors_.size};
}

AddressRange YoungSpace::from_space() const {
  if (has_stranded_in(other_survivors())) return memory_;
  return {std::min(survivors_.start, eden_.start), eden_.size + survivors_.size};
}

AddressRange YoungSpace::to_space() const {
  return has_stranded_in(other_survivors()) ? AddressRange{other_survivors().start, 0} : other_survivors();
}

void YoungSpace::finish_collection(size_t survivor_bytes, std::vector<AddressRange> stranded, bool poison) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(survivor_bytes <= survivors_.size);
  stranded_ = std::move(stranded);
  if (poison) {
    for (const AddressRange range : {used_eden(), used_survivors()})
      for_each_part_between_stranded(range,
                                     [](char* start, char* end) { std::fill(start, end, poison_byte); });
  }
  survivors_ = other_survivors();
  survivor_bytes_ = survivor_bytes;
  eden_used_.store(0, std::memory_order_relaxed);
}

Object* take_first_object(AddressRange& range) {
  // The program may be changing the lock or the hash, which publish nothing.
  const uintptr_t first_word = __atomic_load_n(reinterpret_cast<uintptr_t*>(range.start), __ATOMIC_RELAXED);
  const bool is_gap = (first_word & Object::forwarded_tag) == Object::forwarded_tag;
  Object* object = is_gap ? nullptr : reinterpret_cast<Object*>(range.start);
  const size_t size = is_gap ? first_word - Object::forwarded_tag : object_size(object);
  FERMATA_VM_ASSERT(size != 0 && size <= range.size);
  range = {range.start + size, range.size - size};
  return object;
}

}  // namespace fermata::vm
