// The phases of a collection of the old generation, and who may advance them.
//
// One background thread works on a cycle from outside the running state, so only stops that need the heap
// wait for it. It has the turn while it works, and hands it over between two steps when such a stop asks.
#pragma once

#include "heap/mark/marker.hpp"

namespace fermata::vm {

class OldCollector {
 public:
  // Keeps the background thread still. For a stop.
  class Turn {
   public:
    [[nodiscard]] explicit Turn(OldCollector& collector);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    OldCollector& collector_;
  };

  OldCollector(Spaces& spaces, size_t max_objects, bool verifies)
      : spaces_(spaces), marker_(spaces, max_objects), verifies_(verifies) {}

  bool is_marking() const { return spaces_.barrier.is_marking(); }
  // Destroys it once the marker cannot be looking at it.
  void discard(std::unique_ptr<Class> klass);

  // For the background thread: repeats `step`, with the turn, until it returns false.
  void work(FunctionRef<bool()> step);

  // The rest need the turn. Those that return a bool are steps, and do nothing in the wrong phase.
  bool scan_some_young_roots() { return is_marking() && marker_.scan_some_young_roots(); }
  bool mark_some() { return is_marking() && (marker_.mark_some() || marker_.sort_some_references()); }
  bool sweep_some(Roots& roots);
  bool is_idle() const { return !is_marking() && !is_sweeping_; }

  // And these also need a stop.
  void begin_marking(Roots& roots, bool clear_soft_references);
  // Leaves is_marking true if more than a little work remains.
  void try_to_finish_marking(Roots& roots);
  void prepare_for_scavenge(Roots& roots);
  void abandon_marking(Roots& roots);
  void finish_sweeping(Roots& roots);
  // Marks and sweeps. The young generation must be empty.
  void collect_at_once(Roots& roots, bool clear_soft_references);

 private:
  void end_marking(Roots& roots);
  void begin_sweeping(Roots& roots);
  bool sweep_some_large_objects();

  Spaces& spaces_;
  Marker marker_;
  const bool verifies_;
  bool is_cleaning_ = false, is_sweeping_ = false;  // Cleaning the strings is a part of sweeping.
  std::vector<std::unique_ptr<Class>> discarded_;   // Under the spaces' lock.
  Mutex<LockRank::collector_turn> turn_;
  // A futex. `awaited` is `wanted`, and says that the background thread must be woken afterwards.
  enum TurnDemand : uint32_t { unwanted, wanted, awaited };
  alignas(64) std::atomic<uint32_t> turn_demand_{unwanted};
};

}  // namespace fermata::vm
