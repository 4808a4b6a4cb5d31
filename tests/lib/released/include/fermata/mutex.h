/* A mutex and a condition variable whose waiters count as blocked.
 * Both start as all zeros, need no destruction, and may be shared by several domains. */
#ifndef FERMATA_MUTEX_H
#define FERMATA_MUTEX_H

#include "fermata/base.h"

typedef struct fermata_mutex {
  uint32_t word;
} fermata_mutex;

/* Must outlive every wait on it. */
typedef struct fermata_condition {
  uint32_t sequence;
  uint32_t waiters;
} fermata_condition;

/* Waiting is a safepoint, unless safepoints are forbidden. The thread never owns the mutex while it is held
 * there, so a stop's operation may lock it too. An unattached caller passes null. Not recursive. */
FERMATA_API void fermata_mutex_lock(fermata_mutex* mutex, fermata_thread* self_or_null);
FERMATA_API bool fermata_mutex_try_lock(fermata_mutex* mutex);
FERMATA_API void fermata_mutex_unlock(fermata_mutex* mutex);

/* Unlocks, waits, and locks again. May return early. A timeout of zero means none.
 * Gives FERMATA_OK or FERMATA_TIMED_OUT. */
FERMATA_API fermata_status fermata_condition_wait(fermata_condition* condition, fermata_mutex* mutex,
                                                  fermata_thread* self_or_null, uint64_t timeout_ns);
FERMATA_API void fermata_condition_signal(fermata_condition* condition);
FERMATA_API void fermata_condition_broadcast(fermata_condition* condition);

#endif
