// The phases of collecting the old generation: marking, and then sweeping. Any thread may help with either.
#pragma once

#include <memory>

#include "heap/mark/marker.hpp"
#include "heap/mark/work_gate.hpp"

namespace fermata::vm {

class OldCollector {
 public:
  enum class Phase : uint8_t { idle, marking, sweeping };

  OldCollector(Spaces& spaces, size_t processors, bool verifies)
      : spaces_(spaces), marker_(spaces, processors), verifies_(verifies) {}

  // Outside a stop it is only a hint, with no partner. The gate orders its changes with the workers.
  Phase phase() const { return phase_.load(std::memory_order_relaxed); }
  size_t marking_work_done() const { return marker_.work_done(); }
  WorkGate& gate() { return gate_; }

  // In the running state. A marker may be reading the class through its mirror, so it lasts as long as they
  // work.
  void discard(std::unique_ptr<Class> klass);

  // These are for the blocked state, and do nothing once a full collection has overtaken the cycle.

  // Until there is nothing left to mark, but for what the program is yet to report.
  void mark();
  // Until all is swept. Then calls `on_end`, beside no stop that closes the gate.
  void sweep(Roots& roots, FunctionRef<void()> on_end);
  // Whichever is due, until the deadline. False if there was nothing that this thread could do.
  bool help(Roots& roots, int64_t deadline);

  // These need a stop and a closed gate. The two that begin a marking also need an empty young generation.

  void begin_marking(Roots& roots, int64_t soft_horizon);
  // Goes on to sweeping, unless more than a little work remains.
  void try_to_finish_marking(Roots& roots);
  // Abandons the marking, or finishes the sweep.
  void end_cycle(Roots& roots);
  // Marks and sweeps.
  void collect_at_once(Roots& roots, int64_t soft_horizon);

 private:
  using SpacesLock = std::unique_lock<decltype(Spaces::lock)>;

  void end_marking(Roots& roots);
  void begin_sweeping(Roots& roots);
  bool sweep_some(Roots& roots);
  bool free_unloaded_group(SpacesLock& held);

  Spaces& spaces_;
  Marker marker_;
  WorkGate gate_;
  const bool verifies_;
  std::atomic<Phase> phase_{Phase::idle};
  size_t regions_being_swept_ = 0;                     // Under the spaces' lock.
  std::vector<std::unique_ptr<Class>> discarded_;      // The same.
  std::vector<std::unique_ptr<ClassGroup>> unloaded_;  // The same. The sweep frees them.
  // Cleaning the strings is a part of sweeping. Each store pairs with the loads in sweep_some.
  std::atomic<bool> is_cleaning_{false};
};

}  // namespace fermata::vm
