// Objects too large for a region. They never move. An array of primitives starts young, so that a young
// collection frees the many that die soon. Any other is old at once, or each collection would have to scan
// it. Unless a function says otherwise, callers hold the spaces' lock.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <set>
#include <vector>

#include "heap/spaces/allocation_buffer.hpp"
#include "heap/spaces/pages.hpp"
#include "objects/class.hpp"

namespace fermata::vm {

class LargeSpace {
 public:
  // Precedes each object. Its mark is in the page table, where the marker can look without knowing whether
  // the object still exists.
  struct alignas(16) Header {
    size_t size;  // Of the whole run.
    // The young collection in progress sets these. They publish nothing, so their accesses pair only with
    // each other.
    std::atomic<bool> is_reached{false};
    std::atomic<bool> is_in_root{false};  // Then it becomes old, since a root may not be scanned again.
    uint8_t age = 0;                      // The collections that it has survived.
    // So that the elements of an array begin a cache line, and no vector of them straddles two.
    alignas(16) std::array<char, 32> padding{};

    Object* object() { return reinterpret_cast<Object*>(this + 1); }
  };

  static_assert(sizeof(Header) + Object::elements_offset == 64);

  static constexpr size_t granule = PageTable::page_size;
  static size_t run_size(size_t object_size) { return align_up(sizeof(Header) + object_size, granule); }
  static Header& header_of(Object* object) { return reinterpret_cast<Header*>(object)[-1]; }

  LargeSpace(AddressRange memory, PageTable pages, bool uses_huge_pages);

  bool contains(const void* address) const { return memory_.contains(address); }  // Needs no lock.
  size_t used_bytes() const { return young_bytes_ + old_bytes_; }
  size_t old_bytes() const { return old_bytes_; }
  size_t resident_bytes() const { return resident_pages_ * granule; }
  const std::vector<Header*>& young() const { return young_; }
  const std::vector<Header*>& old() const { return old_; }

  // Leaves out those that the sweep in progress will free.
  void for_each_unfreed_object(FunctionRef<void(Object*)> visit) const;

  bool has_run_for(size_t size);
  // Only if has_run_for the size.
  Allocation allocate(size_t size, bool as_old, bool is_marking);
  // Without the lock. Takes the page fault of the place where the next object may start, and if
  // `with_elements`, those of all the object's pages.
  void touch(Object* object, bool with_elements);

  // Makes the barrier take the young objects for old ones. They must then all become so.
  void hide_from_barrier() const;
  // During a stop. Frees the young objects that were not reached, and makes those old that have survived so
  // often before. Staying young costs a large object no copying, and spares the old generation a buffer that
  // is replaced at each use.
  void sweep_young(uint8_t tenuring_age, bool is_marking);
  void tenure_all(bool is_marking);
  // Frees the old objects that are not marked. The second returns false once all is swept.
  void begin_sweep() { unswept_count_ = old_.size(); }
  bool sweep_some();
  void clear_marks();

  // Takes free memory that has pages out of the space, to be released without the lock. Empty if a short
  // search finds none. The next search goes on from there.
  AddressRange take_resident(size_t most);
  void put_back(AddressRange range, bool was_released);
  // The runs of whole huge pages that are free.
  std::vector<AddressRange> free_huge_pages() const;

 private:
  size_t page_of(const char* address) const { return (address - memory_.start) / granule; }
  void adopt_as_old(Header& header, bool is_marking);
  void free(AddressRange run);
  void add_run(char* start, size_t size);
  void remove_run(char* start, size_t size);

  const AddressRange memory_;
  const PageTable pages_;
  SpaceMemory backing_;
  std::vector<uint64_t> resident_;  // A bit for each page, as far as any has been used. The others are zero.
  size_t resident_pages_ = 0;
  char* next_searched_ = nullptr;
  std::map<char*, size_t> free_by_address_;
  std::set<std::pair<size_t, char*>> free_by_size_;
  std::vector<Header*> young_, old_;
  size_t young_bytes_ = 0, old_bytes_ = 0;
  size_t unswept_count_ = 0;  // Of the first in old_.
};

}  // namespace fermata::vm
