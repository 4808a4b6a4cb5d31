// The entry points of fermata/mutex.h.
#include "protocol/mutex.hpp"

using namespace fermata::internal;

void fermata_mutex_lock(fermata_mutex* mutex, fermata_thread* self_or_null) {
  lock(*mutex, static_cast<Thread*>(self_or_null));
}

bool fermata_mutex_try_lock(fermata_mutex* mutex) { return lock_of(*mutex).try_lock(); }
void fermata_mutex_unlock(fermata_mutex* mutex) { lock_of(*mutex).unlock(); }

fermata_status fermata_condition_wait(fermata_condition* condition, fermata_mutex* mutex,
                                      fermata_thread* self_or_null, uint64_t timeout_ns) {
  if (condition == nullptr || mutex == nullptr) return FERMATA_INVALID_ARGUMENT;
  const bool is_in_time =
      wait(*condition, *mutex, static_cast<Thread*>(self_or_null), timeout_deadline(timeout_ns));
  return is_in_time ? FERMATA_OK : FERMATA_TIMED_OUT;
}

void fermata_condition_signal(fermata_condition* condition) { wake(*condition, 1); }
void fermata_condition_broadcast(fermata_condition* condition) { wake(*condition, everyone); }
