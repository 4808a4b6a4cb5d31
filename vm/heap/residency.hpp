// Gets pages from the kernel before they are needed, and gives them back when they are not.
//
// A page fault can take milliseconds, and so can a release. In the running state either would hold up a stop,
// and in a young collection it would lengthen one. So the functions that do them are for the blocked state.
#pragma once

#include "heap/spaces/spaces.hpp"

namespace fermata::vm {

class Residency {
 public:
  explicit Residency(Spaces& spaces) : spaces_(spaces) {}

  // With the spaces' lock, after memory has been taken.
  void review();
  // Without. Whether a thread that allocates should call do_upkeep first. A hint, with no partner.
  bool needs_upkeep() const { return needs_upkeep_.load(std::memory_order_relaxed); }
  // With the lock. Whether fewer bytes of free regions have their pages, although the limit allows them.
  bool lacks_warm(size_t bytes) const;
  // With the lock. The least that a background thread should keep warm.
  size_t spare_bytes() const;

  // These three are for the blocked state, without the lock.
  // Touches the little that cannot wait for that thread, and keeps all within the limit.
  void do_upkeep();
  void warm_up(size_t bytes);
  // Releases free memory until no more than so much is resident.
  void trim(size_t bytes);

 private:
  size_t busy_bytes() const;
  size_t least_warm_bytes() const;
  size_t kept_bytes() const { return std::max(spare_bytes(), least_warm_bytes()); }
  bool exceeds(size_t bytes) const;
  bool release_some_large(size_t bytes);
  bool release_some_regions(size_t bytes);

  Spaces& spaces_;
  std::atomic<bool> needs_upkeep_{true};
  // Under the lock. The kernel does so where the host has locked its memory.
  bool is_release_refused_ = false;
};

}  // namespace fermata::vm
