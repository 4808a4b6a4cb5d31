// The record of one stack: a fiber's, or a thread's own.
//
// Invariant: `carrier` says who may touch the plain fields. It changes only on a thread that is inside, so
// a stop may touch those of every fiber.
#pragma once

#include "fermata/thread.h"
#include "platform/atomic.hpp"
#include "protocol/snapshots.hpp"
#include "sync/list.hpp"

struct fermata_fiber {};

namespace fermata::internal {

struct Domain;
struct Thread;

struct Fiber : fermata_fiber, ListLinks<Fiber> {
  // The values of `carrier` that no thread has for its id.
  static constexpr fermata_thread_id vacant = 0;
  static constexpr fermata_thread_id claimed = 1;  // By a handshake.

  Fiber(Domain& home, Thread* owner_or_null) : domain(home), owner(owner_or_null) {}

  Domain& domain;
  Thread* const owner;  // Whose own stack this is.
  Stack stack;
  Atomic<fermata_thread_id> carrier;  // The thread that runs on it.
  Atomic<void*> user_data;
  Snapshots snapshots;

  // While it is suspended. Otherwise its carrier has them.
  Context context{};
  uintptr_t watermark = FERMATA_WATERMARK_NONE;
};

inline Fiber& record_of(const fermata_fiber* handle) {
  return *static_cast<Fiber*>(const_cast<fermata_fiber*>(handle));
}

}  // namespace fermata::internal
