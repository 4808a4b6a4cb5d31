#include "heap/spaces/region_space.hpp"

#include <algorithm>

#include "objects/class.hpp"

namespace fermata::vm {
namespace {

// The table of regions becomes memory so much at a time.
constexpr size_t table_step = 64 * kib;

size_t table_size_for(AddressRange memory) {
  return align_up(memory.size / Region::size * sizeof(Region), table_step);
}

RegionSpace::Holes find_holes(const Region::Bitmap& bitmap) {
  RegionSpace::Holes holes{.used_bytes = Region::size};
  for (size_t end = 0; end != Region::granules;) {
    const size_t first = bits::find(bitmap.data(), false, end, Region::granules);
    end = bits::find(bitmap.data(), true, first, Region::granules);
    const size_t size = (end - first) * Region::granule;
    holes.used_bytes -= size;
    if (size >= Region::least_hole) holes.bytes += size;
    holes.largest = std::max(holes.largest, size);
  }
  return holes;
}

// From the front, for as long as they are neighbours.
std::span<Region> take_run(std::deque<Region*>& regions, size_t most) {
  Region *first = regions.front(), *end = first;
  for (; !regions.empty() && static_cast<size_t>(end - first) < most; regions.pop_front()) {
    if (regions.front() == end) {
      ++end;
    } else if (regions.front() + 1 == first) {
      --first;
    } else {
      break;
    }
  }
  return {first, end};
}

}  // namespace

Object* take_first_object(AddressRange& range) {
  // The program may be changing the lock or the hash, which publish nothing.
  const uintptr_t first_word = __atomic_load_n(reinterpret_cast<uintptr_t*>(range.start), __ATOMIC_RELAXED);
  const bool is_gap = (first_word & Object::forwarded_tag) != 0;
  Object* object = is_gap ? nullptr : reinterpret_cast<Object*>(range.start);
  const size_t size = is_gap ? first_word - Object::forwarded_tag : object_size(object);
  FERMATA_VM_ASSERT(size != 0 && size <= range.size);
  range = {range.start + size, range.size - size};
  return object;
}

Object* take_first_pinned_object(AddressRange& range) {
  const size_t size = *reinterpret_cast<size_t*>(range.start);
  auto* const object = reinterpret_cast<Object*>(range.start + Region::pinned_prefix);
  range = {range.start + size, range.size - size};
  return object;
}

RegionSpace::RegionSpace(AddressRange memory, PageTable pages, bool uses_huge_pages)
    : memory_(memory),
      pages_(pages),
      backing_(memory, pages, uses_huge_pages),
      table_addresses_(table_size_for(memory)),
      regions_(reinterpret_cast<Region*>(table_addresses_.start())) {
  table_backing_.initialize(table_addresses_.start(), table_size_for(memory), table_step);
}

bool RegionSpace::grow(size_t count) {
  const size_t total = region_count_ + count;
  is_growth_refused_ =
      !backing_.commit(total * Region::size) || !table_backing_.commit(total * sizeof(Region));
  if (!is_growth_refused_) region_count_ = total;
  return !is_growth_refused_;
}

Region* RegionSpace::take_free() {
  if (warm_.empty()) return take_cold(1).data();
  Region* const region = warm_.back();
  warm_.pop_back();
  return region;
}

void RegionSpace::free(Region& region) {
  FERMATA_VM_ASSERT(region.used_bytes == 0);  // So its bitmaps are empty.
  if (region.is_old()) --old_count_;
  region.use = Region::Use::free;
  pages_.set(start_of(region), Region::size, PageState::settled);
  warm_.push_back(&region);
}

std::span<Region> RegionSpace::take_cold(size_t most) {
  if (!cold_.empty()) return take_run(cold_, most);
  constexpr size_t per_huge_page = huge_page_size / Region::size;
  const size_t count = std::min(most, per_huge_page - region_count_ % per_huge_page);
  return grow(count) ? all().last(count) : std::span<Region>();
}

std::span<Region> RegionSpace::take_warm(size_t most) {
  return warm_.empty() ? std::span<Region>() : take_run(warm_, most);
}

void RegionSpace::put_back(std::span<Region> run, bool are_warm) {
  // Those that are in the cache stay the next to be used.
  for (Region& region : run) (are_warm ? warm_ : cold_).push_front(&region);
}

// It reads no Region, of which a large heap has too many to touch in a stop.
std::vector<AddressRange> RegionSpace::free_huge_pages() const {
  constexpr size_t per_huge_page = huge_page_size / Region::size;
  std::vector<uint8_t> free_counts(region_count_ / per_huge_page + 1);
  for (const std::deque<Region*>* pool : {&warm_, &cold_}) {
    for (const Region* region : *pool) ++free_counts[(region - regions_) / per_huge_page];
  }
  std::vector<AddressRange> runs;
  for (size_t page = 0; page < free_counts.size(); ++page) {
    if (free_counts[page] != per_huge_page) continue;
    char* const start = memory_.start + page * huge_page_size;
    if (runs.empty() || runs.back().end() != start) runs.push_back({start, 0});
    runs.back().size += huge_page_size;
  }
  return runs;
}

void RegionSpace::set_old_pages(const Region& region) const {
  const PageState state = region.use == Region::Use::pinned ? PageState::pinned : PageState::old;
  pages_.set(start_of(region), Region::size, region.is_new ? PageState::settled : state);
}

void RegionSpace::make_old(Region& region, Region::Use use, bool is_marking) {
  FERMATA_VM_ASSERT(!region.is_old() && region.used_bytes == 0);
  region.use = use;
  region.is_new = is_marking;
  region.sweep = sweep_;
  region.hole_bytes = Region::size;
  region.resume = 0;
  ++old_count_;
  set_old_pages(region);
}

void RegionSpace::fill(Region& region, size_t first, size_t end, bool is_marking) {
  if (first == end) return;
  bits::set(region.used.data(), first, end);
  if (is_marking && !region.is_new) bits::try_set(region.marked.data(), first, end);
  region.used_bytes += (end - first) * Region::granule;
  used_bytes_ += (end - first) * Region::granule;
  region.filling = ++filling_;
  if (filling_log_ != nullptr && region.use == Region::Use::old)
    filling_log_->push_back({start_of(region, first), (end - first) * Region::granule});
}

void RegionSpace::refill(Region& region, size_t granules) {
  region.used = {};
  used_bytes_ -= std::exchange(region.used_bytes, 0);
  fill(region, 0, granules, false);
}

void RegionSpace::list(Region& region, size_t list_index) {
  lists_[list_index].push_back(&region);
  hole_bytes_ += list_index != pinned_list ? region.hole_bytes : 0;
}

Region* RegionSpace::take_listed(size_t list_index) {
  std::vector<Region*>& listed = lists_[list_index];
  if (listed.empty()) return nullptr;
  Region* region = listed.back();
  listed.pop_back();
  hole_bytes_ -= list_index != pinned_list ? region->hole_bytes : 0;
  return region;
}

void RegionSpace::offer(Region& region, const Holes& holes) {
  if (holes.used_bytes == 0) return free(region);
  if (holes.bytes == 0) return;
  region.hole_bytes = static_cast<uint32_t>(holes.bytes);
  region.resume = 0;
  const auto smaller_classes = std::span(largest_of_class).first<class_count - 1>();
  const size_t size_class =
      std::ranges::lower_bound(smaller_classes, holes.largest) - smaller_classes.begin();
  list(region, region.use == Region::Use::pinned ? pinned_list : size_class);
}

void RegionSpace::offer_holes(Region& region) { offer(region, find_holes(region.used)); }

void RegionSpace::unlist_all() {
  for (std::vector<Region*>& listed : lists_) listed.clear();
  hole_bytes_ = 0;
}

void RegionSpace::withhold(std::span<Region* const> regions) {
  assert_world_is_stopped();
  for (const Region* region : regions) {
    pages_.set(start_of(*region), Region::size, PageState::sparse);
    withheld_bytes_ += Region::size - region->used_bytes;
  }
  for (std::vector<Region*>& listed : std::span(lists_).first<class_count>()) {
    std::erase_if(listed, [&](const Region* region) {
      if (!pages_.is_sparse(start_of(*region))) return false;
      hole_bytes_ -= region->hole_bytes;
      return true;
    });
  }
}

void RegionSpace::stop_withholding(Region& region, bool is_emptied) {
  withheld_bytes_ -= Region::size - region.used_bytes;
  if (is_emptied) refill(region, 0);
  set_old_pages(region);
  offer_holes(region);
}

void RegionSpace::clear_marks() {
  assert_world_is_stopped();
  for (Region& region : all()) {
    if (!region.is_old()) continue;
    region.marked = {};
    region.is_new = false;
    set_old_pages(region);
  }
}

void RegionSpace::begin_sweep() {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(unswept_count_ == 0);
  ++sweep_;
  unswept_count_ = region_count_;
  unlist_all();
}

// From the top down. So allocation takes the lowest regions first, and the highest fall out of use.
Region* RegionSpace::take_unswept() {
  while (unswept_count_ != 0) {
    Region& region = regions_[--unswept_count_];
    if (region.is_old() && region.sweep != sweep_) return &region;
  }
  return nullptr;
}

RegionSpace::Holes RegionSpace::survey(const Region& region) {
  return find_holes(region.is_new ? region.used : region.marked);
}

void RegionSpace::sweep(Region& region, const Holes& holes) {
  if (std::exchange(region.is_new, false)) {
    set_old_pages(region);
  } else {
    FERMATA_VM_ASSERT(std::ranges::equal(
        region.marked, region.used, [](uint64_t marked, uint64_t used) { return (marked & ~used) == 0; }));
    region.used = std::exchange(region.marked, {});
    used_bytes_ -= region.used_bytes - holes.used_bytes;
    region.used_bytes = static_cast<uint32_t>(holes.used_bytes);
  }
  region.sweep = sweep_;
  offer(region, holes);
}

Object* RegionSpace::next_object(const Region& region, size_t& granule) const {
  const uint64_t* kept = (awaits_sweep(region) ? region.marked : region.used).data();
  while ((granule = bits::find(kept, true, granule, Region::granules)) != Region::granules) {
    AddressRange rest{start_of(region, granule), Region::size - granule * Region::granule};
    Object* const object =
        (region.use == Region::Use::pinned ? take_first_pinned_object : take_first_object)(rest);
    granule = Region::granules - rest.size / Region::granule;
    if (object != nullptr) return object;
  }
  return nullptr;
}

}  // namespace fermata::vm
