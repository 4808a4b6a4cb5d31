/* Stopping every thread of a domain, and what may be done meanwhile.
 * Attached and unattached threads may request a stop. For an attached one, the request is a safepoint. */
#ifndef FERMATA_STOP_H
#define FERMATA_STOP_H

#include "fermata/base.h"

/* Runs `op` on the calling thread while no other thread of the domain runs. Requesters are served in
 * order, and count as blocked while they wait. Inside a stop, it runs `op` at once. */
FERMATA_API fermata_status fermata_stop_world(fermata_domain* domain, const char* reason, void (*op)(void*),
                                              void* arg);

enum {
  /* While this request waits, the stop ahead of it may run its operation, on that requester's thread. */
  FERMATA_STOP_SHARED = 1 << 0
};

/* Zero is the default of every field. Later releases add fields only at the end. */
typedef struct fermata_stop_request {
  size_t size;         /* sizeof(fermata_stop_request) */
  const char* reason;  /* Must last until the stop ends. */
  uint64_t timeout_ns; /* Gives up with FERMATA_TIMED_OUT unless the world has stopped by then. */
  uint64_t flags;      /* FERMATA_STOP_* */
  /* After a timeout, names each thread that had not stopped. The others are running again. */
  void (*on_late)(fermata_thread_id id, const char* name, void* arg);
  void* late_arg;
} fermata_stop_request;

/* fermata_stop_world with a timeout or flags. */
FERMATA_API fermata_status fermata_stop_with(fermata_domain* domain, const fermata_stop_request* request,
                                             void (*op)(void*), void* arg);

/* The world stays stopped until each successful begin has had its end. Any thread may call the end. */
FERMATA_API fermata_status fermata_stop_begin(fermata_domain* domain, const fermata_stop_request* or_null);
FERMATA_API fermata_status fermata_stop_end(fermata_domain* domain);

/* During a stop: visits every attached thread, the requester included. */
FERMATA_API fermata_status fermata_visit_threads(fermata_domain* domain,
                                                 void (*visit)(fermata_thread*, void*), void* arg);

/* Where a thread's references may be. Later releases add fields only at the end. */
typedef struct fermata_roots {
  size_t size;               /* The caller sets this to sizeof(fermata_roots). */
  const void* stack_limit;   /* The lowest address of its stack. */
  const void* stack_pointer; /* The part in use is [stack_pointer, stack_base). */
  const void* stack_base;
  /* The callee-saved registers; or, if program_counter is set, all general registers, which the thread
   * reloads from here. */
  uintptr_t* registers;
  size_t register_count;
  const void* program_counter; /* Where it resumes after the poll stub, a trap or a preemption. */
} fermata_roots;

/* For a thread that fermata_visit_threads or a handshake has passed to the caller. */
FERMATA_API fermata_status fermata_thread_roots(fermata_thread* thread, fermata_roots* out);

/* During a stop: calls `work` on the calling thread, and at most once on each of up to `max_helpers`
 * threads that are stopped at a poll. Returns when all those calls have. Helpers may come late or never,
 * so each call should take tasks from a common pool until it is empty. */
FERMATA_API fermata_status fermata_share_work(fermata_domain* domain, uint32_t max_helpers,
                                              void (*work)(void*), void* arg);

/* During a stop, after changing machine code: every thread discards the instructions that it has
 * prefetched before it runs again. */
FERMATA_API fermata_status fermata_code_patched(fermata_domain* domain);

/* Cleanup tasks run at the start of every stop, in the order of adding. Both calls wait like a stop. */
FERMATA_API fermata_status fermata_add_cleanup(fermata_domain* domain, void (*task)(void*), void* arg);
FERMATA_API fermata_status fermata_remove_cleanup(fermata_domain* domain, void (*task)(void*), void* arg);

enum {
  FERMATA_ACTIVITY_UNKNOWN = 0, /* The stop was quick, or FERMATA_WATCH_LATE_THREADS is off. */
  FERMATA_ACTIVITY_RUNNING = 1, /* It ran without polling. */
  FERMATA_ACTIVITY_OFF_CPU = 2  /* It spent most of the wait descheduled, faulting or asleep. */
};

/* One finished stop. Later releases add fields only at the end. */
typedef struct fermata_stop_record {
  size_t size;
  const char* reason;
  uint64_t number;          /* Counts from 1. A stop that times out uses up a number. */
  uint64_t requested_at_ns; /* CLOCK_MONOTONIC, once it was this requester's turn. */
  uint64_t reach_ns;        /* From then until the last thread was safe. */
  uint64_t cleanup_ns;
  uint64_t operation_ns;
  uint64_t leave_ns;             /* Releasing the threads. */
  fermata_thread_id last_thread; /* The last to arrive, or zero if the stop waited for none. */
  uint32_t last_thread_activity; /* FERMATA_ACTIVITY_* */
  uint32_t threads_armed;        /* How many threads the stop had to look at. */
  uint64_t operations;           /* More than 1 if queued requests shared the stop. */
} fermata_stop_record;

/* During a stop: its record so far, while the last thread can still be inspected. Otherwise null.
 * The times are zero unless the domain has a listener or FERMATA_STATISTICS. */
FERMATA_API const fermata_stop_record* fermata_current_stop(const fermata_domain* domain);

/* Has `listener` called once for each stop, on the thread that ends it, after the threads are released.
 * The next stop may have begun by then, so calls can overlap. Null removes it. Waits like a stop. */
FERMATA_API fermata_status fermata_set_stop_listener(fermata_domain* domain,
                                                     void (*listener)(const fermata_stop_record*, void*),
                                                     void* arg);

#endif
