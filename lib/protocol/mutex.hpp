// The public mutex and condition variable.
//
// Invariant: a waiter takes the mutex only after it has been let back inside, and one that is about to
// be held first passes its wake-up on. So neither the mutex nor a wake-up is ever stuck behind a stop.
#pragma once

#include "fermata/mutex.h"
#include "protocol/thread.hpp"

namespace fermata::internal {

inline BasicLock<uint32_t&> lock_of(fermata_mutex& mutex) { return BasicLock<uint32_t&>(mutex.word); }

void lock_contended(fermata_mutex& mutex, Thread* self);

inline void lock(fermata_mutex& mutex, Thread* self) {
  if (!lock_of(mutex).try_lock()) lock_contended(mutex, self);
}

// False if the deadline passed.
bool wait(fermata_condition& condition, fermata_mutex& mutex, Thread* self, Deadline deadline);
void wake(fermata_condition& condition, int count);

}  // namespace fermata::internal
