// The strategies that order a native transition against a requester.
//
// The thread stores its state and then loads its poll word; the requester stores the poll word and then
// loads the state. At least one must see the other, so one of them must pay for a barrier.
#pragma once

#include "fermata/domain.h"
#include "protocol/registry.hpp"

namespace fermata::internal {

class Visibility {
 public:
  Visibility() = default;
  Visibility(const Visibility&) = delete;
  ~Visibility();
  bool create(uint32_t wanted);

  // Pairs with the store in synchronize().
  uint32_t strategy() const { return strategy_.load(acquire); }
  bool is_always_synchronized() const { return strategy() == FERMATA_VISIBILITY_FENCE; }

  // The thread's half, when its transitions are out of line. It has just stored `state`.
  void order_transition(Thread& thread, uint32_t state);
  // The requester's half. Afterwards each thread that it had armed has either seen that, or shows its
  // true state.
  void synchronize(Registry& registry);

  // For the fault handler.
  bool is_in_page(const void* address) const { return is_within(address, serialize_page_, page_size_); }
  void await_writable_page() { const Locked wait_for_requester(page_lock_); }

  void reset_after_fork();

 private:
  Atomic<uint32_t> strategy_;
  char* serialize_page_ = nullptr;
  size_t page_size_ = 0;
  Lock page_lock_;
};

}  // namespace fermata::internal
