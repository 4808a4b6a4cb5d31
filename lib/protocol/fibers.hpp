// A domain's fibers: making them, switching between them, and holding one still.
#pragma once

#include "protocol/thread.hpp"

namespace fermata::internal {

class Fibers {
 public:
  using Operation = void (*)(fermata_fiber*, void*);

  explicit Fibers(Domain& domain) : domain_(domain) {}

  fermata_status create(const Stack& stack, Fiber*& out);
  fermata_status destroy(Fiber& fiber);
  // Pairs with the change in destroy(), for whoever destroys the domain.
  bool exist() const { return count_.load(acquire) != 0; }

  // Leaves in `self` the thread that comes back.
  fermata_status switch_to(Thread*& self, Fiber& to, void (*jump)(void*), void* arg);
  // For a thread that already runs on the stack of `to`.
  fermata_status declare_switch(Thread& thread, Fiber& to);

  // For a thread that is inside, and attaching or detaching.
  static void begin_on_own_stack(Thread& thread, const Stack& stack);
  static void abandon_stack(Thread& thread);

  // Null if the fiber is suspended. For whoever holds it.
  Thread* carrier_of(const Fiber& fiber) const;
  // During a stop.
  void visit_suspended(Operation visit, void* arg);
  fermata_status handshake(Fiber& fiber, Operation operation, void* arg);

  void reset_after_fork(const Thread* survivor);

 private:
  fermata_status occupy(Thread& thread, Fiber& to);
  fermata_status await_end_of_claim(Thread* caller, const Fiber& fiber);
  fermata_status try_in_place(Fiber& fiber, Operation operation, void* arg, bool& has_run);
  fermata_status try_on_thread(fermata_thread_id id, Fiber& fiber, Operation operation, void* arg,
                               bool& has_run);

  Domain& domain_;
  Atomic<uint64_t> count_;
  EventCount claims_ended_;
  Lock lock_;
  List<Fiber> created_;  // Changes under `lock_`, on a thread that is inside, so a stop needs no lock.
};

}  // namespace fermata::internal
