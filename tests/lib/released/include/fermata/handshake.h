/* Operating on threads one at a time, while the rest keep running.
 * Attached and unattached threads may call all of these. For an attached one, a call that waits is a
 * safepoint. An operation never overlaps a stop unless it polls or blocks, and may not itself wait for
 * a stop or a handshake. */
#ifndef FERMATA_HANDSHAKE_H
#define FERMATA_HANDSHAKE_H

#include "fermata/base.h"

/* Runs `op` once for the thread, and returns afterwards. The thread runs it at a safepoint, or, if it is
 * native or blocked, the caller does and holds it meanwhile. A thread may name itself. */
FERMATA_API fermata_status fermata_handshake(fermata_domain* domain, fermata_thread_id id,
                                             void (*op)(fermata_thread*, void*), void* arg);

/* The same for every thread that is attached from the call to its return. The calls may overlap. */
FERMATA_API fermata_status fermata_handshake_all(fermata_domain* domain, void (*op)(fermata_thread*, void*),
                                                 void* arg);

/* Returns once every thread has passed a poll, or been native or blocked, since the call. */
FERMATA_API fermata_status fermata_await_grace_period(fermata_domain* domain);

/* A posted handshake. Exactly one call of fermata_ticket_wait or fermata_ticket_cancel frees it. */
typedef struct fermata_ticket fermata_ticket;

/* Queues `op` for the thread's next safepoint, and returns at once. After FERMATA_OK, exactly one of `op`
 * and `cancelled_or_null` runs, once; the latter if the thread detaches first or the ticket is cancelled. */
FERMATA_API fermata_status fermata_handshake_post(fermata_domain* domain, fermata_thread_id id,
                                                  void (*op)(fermata_thread*, void*),
                                                  void (*cancelled_or_null)(void*), void* arg,
                                                  fermata_ticket** out_or_null);

/* Waits as fermata_handshake does. FERMATA_OK if the operation ran, else FERMATA_CANCELLED.
 * Any other status means that it could not wait, and that the ticket is still valid. */
FERMATA_API fermata_status fermata_ticket_wait(fermata_ticket* ticket);

/* Withdraws the operation if it has not begun, and otherwise waits for it. Statuses as above. */
FERMATA_API fermata_status fermata_ticket_cancel(fermata_ticket* ticket);

/* After fermata_suspend returns, the thread passes no safepoint until it has been resumed as often as it
 * was suspended. It counts as blocked, so stops and handshakes go on. A thread may suspend itself. */
FERMATA_API fermata_status fermata_suspend(fermata_domain* domain, fermata_thread_id id);
FERMATA_API fermata_status fermata_resume(fermata_domain* domain, fermata_thread_id id);

#endif
