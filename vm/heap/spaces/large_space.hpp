// Objects too large for a block. They never move, but they start young, so that a young collection frees
// the many that die soon. Callers hold the heap's lock or have stopped the world and the marker.
#pragma once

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
  // Precedes each object. Any thread may use it without the lock. The flags publish nothing, so their
  // accesses pair only with each other.
  struct alignas(16) Header {
    static constexpr uint32_t ripe_age = 3;

    size_t size;  // Of the whole run.
    uint32_t age = 0;
    std::atomic<bool> is_young{true};
    std::atomic<bool> is_reached{false};                       // By the young collection in progress.
    std::atomic<bool> is_marked{false}, is_remembered{false};  // By the marker, and by the barrier.

    Object* object() { return reinterpret_cast<Object*>(this + 1); }
    bool try_reach() { return !is_reached && !is_reached.exchange(true); }
    bool try_mark() { return !is_young_or_marked() && !is_marked.exchange(true); }
    bool try_remember() { return !is_young_or_marked() && !is_remembered && !is_remembered.exchange(true); }
    bool is_young_or_marked() const { return is_young || is_marked; }
    bool is_young_and_unreached() const { return is_young && !is_reached; }
    // Whether surviving once more makes it old. While it is young, each collection scans all of it.
    bool is_ripe() { return age >= ripe_age || object()->klass()->shape != Shape::primitive_array; }
  };

  static constexpr size_t granule = 4 * kib;
  static size_t run_size(size_t object_size) { return align_up(sizeof(Header) + object_size, granule); }
  static Header& header_of(Object* object) { return reinterpret_cast<Header*>(object)[-1]; }

  LargeSpace(AddressRange memory, CardTable card_table);

  bool contains(const void* address) const { return memory_.contains(address); }
  size_t used_bytes() const { return young_bytes_ + old_bytes_; }
  size_t old_bytes() const { return old_bytes_; }
  size_t touched_bytes() const { return touched_end_ - memory_.start; }
  const std::vector<Header*>& young() const { return young_; }
  const std::vector<Header*>& old() const { return old_; }

  // Leaves out those that the sweep in progress will free.
  void for_each_unfreed_object(FunctionRef<void(Object*)> visit) const;

  bool has_run_for(size_t size);
  // Only if has_run_for the size.
  Allocation allocate(size_t size);
  // Without the lock. Takes the page faults of the object's cards, of the place where the next object may
  // start, and if `with_elements`, of all its pages.
  void touch(Object* object, bool with_elements);

  // Makes it old at once. For an object that holds no references yet.
  void tenure(Header& header, bool as_marked);

  // Frees the young objects that were not reached.
  void sweep_young(bool promotes_all, bool promotes_as_marked);
  // Frees the old objects that are not marked. The second returns false once all is swept.
  void begin_sweep() { unswept_count_ = old_.size(); }
  bool sweep_some();
  void clear_marks();
  void release_free_runs();

 private:
  void adopt_as_old(Header& header, bool as_marked);
  void free(Header* header);
  void add_run(char* start, size_t size);
  void remove_run(char* start, size_t size);

  AddressRange memory_;
  SpaceMemory backing_;
  char* touched_end_ = nullptr;  // Everything above is zero.
  std::map<char*, size_t> free_by_address_;
  std::set<std::pair<size_t, char*>> free_by_size_;
  std::vector<Header*> young_, old_;
  size_t young_bytes_ = 0, old_bytes_ = 0;
  size_t unswept_count_ = 0;  // Of the first in old_.
};

}  // namespace fermata::vm
