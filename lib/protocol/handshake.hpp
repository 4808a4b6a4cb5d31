// Operations on one thread.
//
// Invariant: whoever takes a handshake off its target's queue, under the target's lock, finishes it.
// So it runs or is cancelled exactly once.
#pragma once

#include "protocol/thread.hpp"

namespace fermata::internal {

struct Handshake : ListLinks<Handshake> {
  using Operation = void (*)(fermata_thread*, void*);
  enum Outcome : uint32_t { pending, ran, cancelled };

  Operation operation = nullptr;
  void* arg = nullptr;
  Atomic<uint32_t> outcome;
  bool is_abandoned = false;  // Nobody waits for it, so whoever finishes it deletes it.
  void (*on_cancel)(void*) = nullptr;
  Thread* target = nullptr;
};

// False if the thread is gone. An abandoned handshake may have been deleted by the time this returns.
bool post(Domain& domain, fermata_thread_id id, Handshake& handshake);
// FERMATA_OK once the posted handshake has run, or FERMATA_CANCELLED. With any other status it is still
// posted. `is_synchronized` says whether Visibility::synchronize has run since it was posted.
fermata_status await(Handshake& handshake, bool& is_synchronized);
// False if it is too late.
bool try_cancel(Handshake& handshake);
// Cancels it or waits for it, so that it may be freed.
void withdraw(Handshake& handshake);

// Why the caller may not wait for a handshake now, or FERMATA_OK. A safepoint.
fermata_status check_may_handshake(Domain& domain);
fermata_status handshake_one(Domain& domain, fermata_thread_id id, Handshake::Operation operation, void* arg);
fermata_status handshake_all(Domain& domain, Handshake::Operation operation, void* arg);
fermata_status await_grace_period(Domain& domain);

fermata_status suspend(Domain& domain, fermata_thread_id id);
fermata_status resume(Domain& domain, fermata_thread_id id);

// For the target itself, while it is inside.
void run_own_handshakes(Thread& thread);
void cancel_own_handshakes(Thread& thread);

}  // namespace fermata::internal
