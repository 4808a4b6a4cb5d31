// One pool of equal regions for all small objects, young and old.
//
// A region is free, part of the nursery, or old. An old one holds objects of any size, and its holes are
// reused. Sweeping replaces a region's bitmap of used memory by that of its marks, and touches no object.
// Unless a function says otherwise, callers hold the spaces' lock.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "heap/spaces/allocation_buffer.hpp"
#include "heap/spaces/pages.hpp"
#include "heap/spaces/region.hpp"

namespace fermata::vm {

// Removes the first object or gap from memory that was filled as the nursery is, and in which no buffer is
// open. Null for a gap.
Object* take_first_object(AddressRange& range);
// The same for a pinned region. The object may have no class yet.
Object* take_first_pinned_object(AddressRange& range);

class RegionSpace {
 public:
  static constexpr size_t max_object_size = 16 * kib;

  // Objects look for holes by their size class, so that a big one does not skip all the small holes. A region
  // is listed under the last class for whose smallest objects it has room.
  static constexpr std::array<size_t, 4> largest_of_class = {256, kib, 4 * kib, max_object_size};
  static constexpr size_t class_count = largest_of_class.size();
  static constexpr size_t pinned_list = class_count;

  // Throws std::bad_alloc.
  RegionSpace(AddressRange memory, PageTable pages, bool uses_huge_pages);

  // Addresses. These need no lock.

  bool contains(const void* address) const { return memory_.contains(address); }
  Region& region_of(const void* address) const { return regions_[offset_of(address) / Region::size]; }
  size_t granule_of(const void* address) const { return offset_of(address) % Region::size / Region::granule; }
  char* start_of(const Region& region, size_t granule = 0) const {
    return memory_.start + (&region - regions_) * Region::size + granule * Region::granule;
  }

  // Counts.

  std::span<Region> all() const { return {regions_, region_count_}; }
  size_t used_bytes() const { return used_bytes_; }  // By old objects.
  size_t old_bytes() const { return old_count_ * Region::size; }
  size_t hole_bytes() const { return hole_bytes_; }          // In the regions that are listed.
  size_t withheld_bytes() const { return withheld_bytes_; }  // The holes of sparse regions.
  size_t resident_bytes() const { return (region_count_ - cold_.size()) * Region::size; }
  size_t warm_bytes() const { return warm_.size() * Region::size; }

  // Free regions. A warm one has its pages, and a cold one would take page faults.

  // The one that was freed last, which may still be in the cache. Null if the kernel refuses more memory.
  Region* take_free();
  bool is_growth_refused() const { return is_growth_refused_; }  // The last time that it was asked.
  void free(Region& region);
  // These take neighbouring free regions out of the pool, to be touched or released without the lock.
  std::span<Region> take_cold(size_t most);
  std::span<Region> take_warm(size_t most);
  AddressRange memory_of(std::span<Region> run) const {
    return {start_of(run[0]), run.size() * Region::size};
  }
  void put_back(std::span<Region> run, bool are_warm);
  // The runs of whole huge pages in which every region is in the pool.
  std::vector<AddressRange> free_huge_pages() const;

  // Old regions.

  // For a region that is free or in the nursery. It is empty afterwards.
  void make_old(Region& region, Region::Use use, bool is_marking);
  // Makes objects of the granules, and live ones for the marking in progress.
  void fill(Region& region, size_t first, size_t end, bool is_marking);
  // Offers the holes from region.resume on. `take_listed` ends that, and is null if the list is empty.
  void list(Region& region, size_t list_index);
  Region* take_listed(size_t list_index);
  // Measures the holes and lists the region, or frees it if it is empty.
  void offer_holes(Region& region);
  void unlist_all();
  // For compaction: the objects of the region now take its first granules.
  void refill(Region& region, size_t granules);

  // Sparse regions, which are to be emptied.

  // During a stop. Nothing more is put into these, and their pages are PageState::sparse.
  void withhold(std::span<Region* const> regions);
  // Ends that. If the region `is_emptied`, it is freed.
  void stop_withholding(Region& region, bool is_emptied);
  // Unless it is null, `fill` adds each run of movable objects to this.
  void log_fillings(std::vector<AddressRange>* log) { filling_log_ = log; }

  // Marks. These need no lock, and are for an object on a page that is old or pinned.

  bool is_marked(const Object* object) const {
    return bits::test(region_of(object).marked.data(), granule_of(object));
  }
  // True for one caller in each marking.
  bool try_mark(const char* start, size_t size) const {
    const size_t first = granule_of(start);
    return bits::try_set(region_of(start).marked.data(), first, first + size / Region::granule);
  }
  // Between begin_sweep and the first region's sweep.
  bool is_dead(const Object* object) const { return awaits_sweep(region_of(object)) && !is_marked(object); }

  // Forgets a marking that was not finished.
  void clear_marks();
  // Nothing is allocated in a region until it has been swept.
  void begin_sweep();
  // Null once every region has been taken. Several threads may then each sweep one: `survey` without the
  // lock, and then `sweep`.
  Region* take_unswept();
  struct Holes {
    size_t used_bytes = 0, bytes = 0, largest = 0;
  };
  static Holes survey(const Region& region);
  void sweep(Region& region, const Holes& holes);

  // Walking. It leaves out the objects that the sweep in progress will free, whose classes may be gone.

  // The first object from that granule on, which is 0 or what an earlier call has left there. Null at the
  // end.
  Object* next_object(const Region& region, size_t& granule) const;
  template <typename Visit>
  void for_each_object_in(const Region& region, Visit visit) const {
    size_t granule = 0;
    while (Object* object = next_object(region, granule)) visit(object);
  }

  // A number that grows whenever objects are put into a region, which then notes it.
  uint64_t filling() const { return filling_; }

 private:
  size_t offset_of(const void* address) const { return static_cast<const char*>(address) - memory_.start; }
  bool awaits_sweep(const Region& region) const { return region.sweep != sweep_ && !region.is_new; }
  void set_old_pages(const Region& region) const;
  void offer(Region& region, const Holes& holes);
  bool grow(size_t count);

  const AddressRange memory_;
  const PageTable pages_;
  SpaceMemory backing_;
  Reservation table_addresses_;  // Of regions_.
  GrowingMemory table_backing_;
  Region* const regions_;
  size_t region_count_ = 0, old_count_ = 0;
  size_t used_bytes_ = 0, hole_bytes_ = 0, withheld_bytes_ = 0;
  std::deque<Region*> warm_, cold_;  // The warm ones in the order in which they were freed.
  std::array<std::vector<Region*>, class_count + 1> lists_;
  bool is_growth_refused_ = false;
  uint64_t filling_ = 0;
  std::vector<AddressRange>* filling_log_ = nullptr;
  uint32_t sweep_ = 0;
  size_t unswept_count_ = 0;  // Of the first regions.
};

}  // namespace fermata::vm
