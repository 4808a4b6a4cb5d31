// Finds the live objects of the old generation, and the live classes, as of the moment when it began.
//
// Any number of threads may mark at once, beside the program and young collections. There is no young object
// at the start, and whatever becomes old later counts as marked. So a marker never looks into an object that
// could move or be freed.
#pragma once

#include "heap/barrier/stripes.hpp"
#include "heap/mark/discovered_references.hpp"
#include "heap/trace/roots.hpp"

namespace fermata::vm {

class Marker final : public Snapshot {
 public:
  Marker(Spaces& spaces, size_t processors) : spaces_(spaces), stripes_(processors) {}

  void remember(Object* object) noexcept override;
  void settle(Object* reference) noexcept override { references_.settle(reference); }

  // Marks for as long as it finds work and `goes_on`, which it asks every few microseconds. False if it found
  // none, though another thread may still have some.
  bool work(FunctionRef<bool()> goes_on);
  // A hint, with no partner: whether a thread is in `work`.
  bool is_busy() const { return workers_.load(std::memory_order_relaxed) != 0; }
  // In objects, or as much for parts of arrays. A statistic, with no partner.
  size_t work_done() const { return work_done_.load(std::memory_order_relaxed); }

  // The rest need a stop, with no other thread in `work`.

  void begin(int64_t soft_horizon);
  void mark(ClassGroup* group);
  // Ends the marking, with its references and weak roots, unless that takes more than so many steps.
  bool try_to_finish(Roots& roots, size_t most_steps);
  bool found_dead_classes() const { return unmarked_groups_ != 0; }
  // Forgets all work and all marks.
  void abandon();

 private:
  class Worker;

  // What the barrier has marked, until there is enough for a packet.
  struct alignas(64) Stripe {
    Mutex<LockRank::snapshot_stripe> lock;
    std::vector<MarkTask> tasks;
  };

  bool try_mark(Object* object) const;
  std::optional<MarkPacket> take_packet();

  Spaces& spaces_;
  MarkPool pool_;
  DiscoveredReferences references_{spaces_, pool_};
  Stripes<Stripe> stripes_;
  uint32_t marking_number_ = 0;  // A copy of the class groups', for the scanning loop.
  alignas(64) std::atomic<size_t> unmarked_groups_{
      0};  // The end of `work` orders it with the stop that reads it.
  std::atomic<size_t> workers_{0}, work_done_{0};
};

}  // namespace fermata::vm
