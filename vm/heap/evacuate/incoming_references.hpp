// Where the references to the objects of sparse regions are, so that a stop can move those without a search.
//
// A *search* of the old generation finds them while the program runs. It covers the objects that were old at
// its start, and then each run of objects that has become old since. The barrier reports later stores.
#pragma once

#include "heap/spaces/spaces.hpp"

namespace fermata::vm {

// Time passes in *steps*: the stops that empty sparse regions.
class IncomingReferences {
 public:
  struct Slot {
    HeapSlot* address;
    uint32_t step;  // The last before it was found. The slot is gone if a later one has emptied its region.
  };
  // Of one sparse region.
  struct Target {
    Region* region;
    std::vector<Slot> slots;
    std::vector<Object**> roots;
    bool must_stay = false;  // Its lists are then empty.
  };

  // During a stop. The regions are withheld until they are given back.
  IncomingReferences(Spaces& spaces, std::span<Region* const> sparse);
  // In any state. It gives back those that are left.
  ~IncomingReferences();
  IncomingReferences(const IncomingReferences&) = delete;
  IncomingReferences& operator=(const IncomingReferences&) = delete;

  // These two are for any thread in the running state, or a stop. They ignore an object of any other region.
  void keep_in_place(const Object* object);
  // The root's address stays valid for good.
  void note_lasting_root(Object** root);

  // Some tens of microseconds of the search, for one thread in any state. False if it has caught up.
  bool search_some();

  // The rest need a stop, with no search going on beside it.

  // Before the remembered slots are cleared. Unlike the rest, it may run beside the search.
  void note_remembered_slots();
  // Catches up, unless that would take long.
  bool try_to_finish_search();
  // In the order given. Those that have been given back are left out.
  std::span<Target> targets() { return std::span(targets_).subspan(done_count_); }
  bool is_gone(Slot slot) const;
  // Ends a step, in which the first so many targets have been emptied, unless they must stay.
  void give_back(size_t count);

 private:
  Target& target_of(const Object* object);
  void note_slots(std::span<HeapSlot* const> slots);
  void search_slots(HeapSlot* first, size_t count);
  void search_objects(AddressRange run, bool is_pinned);
  void search_region(const Region& region);
  bool search_large_object();
  size_t index_of(const Region& region) const { return &region - first_region_; }

  Spaces& spaces_;
  const Region* const first_region_;
  const size_t region_count_, large_count_;  // At the start.

  Mutex<LockRank::defragmenter> lock_;  // Guards the members of each target.
  std::vector<Target> targets_;
  std::vector<uint32_t> target_by_region_, step_that_emptied_;
  size_t done_count_ = 0;
  uint32_t step_ = 0;

  // Of the search.
  size_t next_region_ = 0, next_large_ = 0, next_element_ = 0;
  std::vector<AddressRange> new_runs_;  // Under the spaces' lock.
  std::vector<HeapSlot*> found_;
};

}  // namespace fermata::vm
