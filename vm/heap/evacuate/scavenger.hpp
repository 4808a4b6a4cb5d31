// The young collection, after which every small object is old.
//
// It *evacuates*: it copies the live young objects into the old generation's holes, and frees the nursery.
// That takes time in proportion to what lives, so it has a budget. Beyond that it undoes its work and
// *tenures the nursery in place*: the regions become old as they are, garbage and all, which takes next to no
// time.
#pragma once

#include <memory>

#include "heap/evacuate/work_pool.hpp"
#include "heap/spaces/spaces.hpp"
#include "heap/trace/roots.hpp"

namespace fermata::vm {

// Work is counted, not timed, so that a preempted collector does not give up. The unit is a small object.
// One takes from 15 ns where the copies go to fresh memory, to 50 where they go to scattered holes.
constexpr int64_t nanoseconds_per_unit_of_work = 40;

struct ScavengePlan {
  size_t budget = SIZE_MAX;       // For each thread. With 0, it does not try to evacuate.
  size_t deep_frames = SIZE_MAX;  // The same. See Roots::visit_young_of_thread.
  size_t helpers = 0;
  size_t newest_regions = 0;  // Of the nursery. See ScavengeOutcome::share_of_newest.
  uint8_t tenuring_age = 3;   // Of large objects.
  bool poisons = false;       // Overwrites the nursery that it has emptied.
};

struct ScavengeOutcome {
  bool has_evacuated = false, has_left_out_frames = false;
  size_t nursery_bytes = 0, copied_bytes = 0;
  size_t work = 0, root_work = 0;  // In copying and in scanning roots, of the thread that did most.
  double share_of_newest = 0;      // Of the survivors, about so many lay in the plan's newest regions.
};

class Scavenger {
 public:
  Scavenger(Spaces& spaces, size_t most_threads);
  ~Scavenger();

  // During a stop, with no allocation buffer open. Markers and sweepers may be at work.
  ScavengeOutcome collect(Roots& roots, const ScavengePlan& plan);

 private:
  class Worker;
  class PinnedArrays;

  bool try_to_evacuate(ScavengeOutcome& outcome);
  double share_of_newest(std::span<const std::unique_ptr<Worker>> workers) const;
  void commit(std::span<const std::unique_ptr<Worker>> workers);
  void free_nursery(std::span<const AddressRange> pinned);
  void tenure_in_place();
  bool is_unreached(Object* object) const;
  Object* new_address_of(Object* object) const;

  Spaces& spaces_;
  std::vector<std::unique_ptr<Worker>> workers_;  // They keep their buffers from one collection to the next.

  // Of the collection in progress.
  Roots* roots_ = nullptr;
  ScavengePlan plan_;
  std::vector<HeapSlot*> slots_to_large_;  // Old ones that refer to a large object which was young.
  size_t thread_count_ = 0;
  WorkPool<std::vector<HeapSlot*>> pool_;
  // These only share out work or cut it short. They are relaxed, and pair only with themselves.
  std::atomic<size_t> next_worker_{0}, next_root_part_{0}, next_slot_part_{0};
  alignas(64) std::atomic<bool> has_failed_{false};
};

}  // namespace fermata::vm
