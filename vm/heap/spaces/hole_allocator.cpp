#include "heap/spaces/hole_allocator.hpp"

namespace fermata::vm {

// Tries the lists from the object's own class upwards. Only a region of its own class may have no hole that
// fits, and after a few of those it looks no further there.
bool HoleAllocator::take_region(size_t size_class, size_t misses) {
  constexpr size_t most_misses = 8;
  const std::lock_guard lock(spaces_.lock);
  const size_t last_class = use_ == Region::Use::pinned ? 0 : RegionSpace::class_count - 1;
  const bool may_take_free = limit_ == Limit::ignored || spaces_.free_bytes() >= Region::size;
  const bool has_free = may_take_free || use_ == Region::Use::pinned;
  for (size_t each = size_class + (misses >= most_misses && has_free ? 1 : 0); each <= last_class; ++each) {
    if (Region* region = spaces_.regions.take_listed(list_of(each))) {
      taken_.push_back({.region = region, .list = list_of(each), .size_class = size_class});
      return true;
    }
  }
  Region* const region = may_take_free ? spaces_.regions.take_free() : nullptr;
  if (region == nullptr) return false;
  spaces_.regions.make_old(*region, use_, spaces_.barrier.is_marking());
  taken_.push_back({.region = region, .list = no_list, .size_class = size_class});
  return true;
}

// False if the region has no hole of that size from the granule on.
bool HoleAllocator::enter_hole(Cursor& cursor, size_t from, size_t size) {
  Taken& taken = taken_[cursor.taken];
  const uint64_t* used = taken.region->used.data();
  for (size_t end = from; end != Region::granules;) {
    const size_t first = bits::find(used, false, end, Region::granules);
    end = bits::find(used, true, first, Region::granules);
    const size_t bytes = (end - first) * Region::granule;
    if (bytes >= std::max(size, Region::least_hole)) {
      cursor.start = cursor.top = spaces_.regions.start_of(*taken.region, first);
      cursor.end = cursor.top + bytes;
      // A hole has lain untouched since its objects died.
      constexpr size_t cache_line = 64, most_fetched = 8 * cache_line;
      for (size_t offset = 0; offset < std::min(bytes, most_fetched); offset += cache_line)
        __builtin_prefetch(cursor.top + offset, 1);
      return true;
    }
    if (bytes < Region::least_hole) continue;
    taken.passed_bytes += bytes;
    taken.skipped_bytes += bytes;
  }
  return false;
}

void HoleAllocator::leave_hole(Cursor& cursor) {
  const auto filled = static_cast<size_t>(cursor.top - cursor.start);
  if (filled != 0) filled_.push_back({cursor.start, filled});
  taken_[cursor.taken].passed_bytes += filled;
  cursor.start = cursor.top = cursor.end = nullptr;
}

bool HoleAllocator::find_hole(Cursor& cursor, size_t size) {
  if (cursor.start != nullptr) {
    Taken& taken = taken_[cursor.taken];
    const auto rest = static_cast<size_t>(cursor.end - cursor.top);
    const size_t next = (cursor.end - spaces_.regions.start_of(*taken.region)) / Region::granule;
    taken.passed_bytes += rest;
    if (rest >= Region::least_hole) taken.skipped_bytes += rest;
    leave_hole(cursor);
    if (enter_hole(cursor, next, size)) return true;
  }
  for (size_t misses = 0; take_region(class_of(size), misses); ++misses) {
    cursor.taken = taken_.size() - 1;
    if (enter_hole(cursor, taken_.back().region->resume, size)) return true;
  }
  return false;
}

void HoleAllocator::commit() {
  RegionSpace& space = spaces_.regions;
  // A region in which a cursor stands is listed last, so that the next allocator goes on there.
  std::array<Region*, RegionSpace::class_count> unfinished{};
  for (size_t size_class = 0; size_class < cursors_.size(); ++size_class) {
    Cursor& cursor = cursors_[size_class];
    if (cursor.start == nullptr) continue;
    Taken& taken = taken_[cursor.taken];
    Region& region = *(unfinished[size_class] = std::exchange(taken.region, nullptr));
    region.resume = static_cast<uint32_t>((cursor.top - space.start_of(region)) / Region::granule);
    leave_hole(cursor);
    region.hole_bytes -= std::min<size_t>(region.hole_bytes, taken.passed_bytes);
  }
  for (const AddressRange range : filled_) {
    const size_t first = space.granule_of(range.start);
    space.fill(space.region_of(range.start), first, first + range.size / Region::granule,
               spaces_.barrier.is_marking());
  }
  // The holes that were too small for one class are left to the one below.
  for (const Taken& taken : taken_) {
    if (taken.region == nullptr || taken.size_class == 0 || taken.skipped_bytes == 0) continue;
    taken.region->hole_bytes = static_cast<uint32_t>(taken.skipped_bytes);
    taken.region->resume = 0;
    space.list(*taken.region, taken.size_class - 1);
  }
  for (size_t size_class = 0; size_class < unfinished.size(); ++size_class) {
    if (unfinished[size_class] != nullptr) space.list(*unfinished[size_class], list_of(size_class));
  }
  forget();
}

void HoleAllocator::roll_back() {
  for (size_t index = taken_.size(); index-- > 0;) {
    const Taken& taken = taken_[index];
    taken.list == no_list ? spaces_.regions.free(*taken.region)
                          : spaces_.regions.list(*taken.region, taken.list);
  }
  forget();
}

void HoleAllocator::forget() {
  cursors_ = {};
  taken_.clear();
  filled_.clear();
}

}  // namespace fermata::vm
