/* Threads that switch stacks. The runtime does the switching; the library keeps each stack's roots and
 * watermark with that stack, whichever thread runs on it. */
#ifndef FERMATA_FIBER_H
#define FERMATA_FIBER_H

#include "fermata/stop.h"

/* One stack. It is suspended while no thread runs on it. A thread's own stack is a fiber too, which lasts
 * until the thread detaches, and on which no other thread may run. */
typedef struct fermata_fiber fermata_fiber;

/* Makes a suspended fiber of [stack, stack + bytes), which stays the caller's memory. Any thread may call
 * these two. One that is not in the running or runtime state waits for any stop in progress. */
FERMATA_API fermata_status fermata_fiber_create(fermata_domain* domain, const void* stack, size_t bytes,
                                                fermata_fiber** out);
/* Gives FERMATA_WRONG_STATE unless the fiber is suspended, and in no handshake. */
FERMATA_API fermata_status fermata_fiber_destroy(fermata_fiber* fiber);

/* Suspends the caller's fiber, and calls `jump`, which switches to the stack of `to` and must not poll.
 * A null `to` is the thread's own stack. Returns when some thread has switched back and the newest frame
 * has been processed, with that thread's handle in `*self`.
 *
 * A null `jump` declares a switch that has already happened. The fiber that was left then has no roots
 * that the library knows of.
 *
 * For the running and runtime states, and for on_request, but for no other callback. `to` must be
 * suspended. It is a safepoint only if it has to wait for a handshake with `to`. */
FERMATA_API fermata_status fermata_switch_fiber(fermata_thread** self, fermata_fiber* to_or_null,
                                                void (*jump_or_null)(void*), void* arg);

/* The fiber that the thread runs on. For the thread itself, or for a stop or handshake that holds it. */
FERMATA_API fermata_fiber* fermata_current_fiber(const fermata_thread* thread);

FERMATA_API void fermata_fiber_set_user_data(fermata_fiber* fiber, void* data);
FERMATA_API void* fermata_fiber_user_data(const fermata_fiber* fiber);

/* During a stop: visits every suspended fiber, and so every stack that fermata_visit_threads does not
 * reach. `visit` may destroy the fiber that it is given. */
FERMATA_API fermata_status fermata_visit_fibers(fermata_domain* domain, void (*visit)(fermata_fiber*, void*),
                                                void* arg);

/* Runs `op` once while the fiber stands still: as a handshake with the thread that runs on it, or, if it
 * is suspended, on the caller while no thread can switch to it. */
FERMATA_API fermata_status fermata_handshake_fiber(fermata_fiber* fiber, void (*op)(fermata_fiber*, void*),
                                                   void* arg);

/* As fermata_thread_roots and fermata_set_watermark, for a fiber that a stop or a handshake holds. */
FERMATA_API fermata_status fermata_fiber_roots(fermata_fiber* fiber, fermata_roots* out);
FERMATA_API fermata_status fermata_fiber_set_watermark(fermata_fiber* fiber, uintptr_t frame);

#endif
