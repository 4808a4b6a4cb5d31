/* Creating, configuring and ending a domain. */
#ifndef FERMATA_DOMAIN_H
#define FERMATA_DOMAIN_H

#include "fermata/base.h"

/* How a requester learns that a thread has entered or left native code. */
enum {
  FERMATA_VISIBILITY_MEMBARRIER = 0,    /* The requester pays. Falls back to the fence where refused. */
  FERMATA_VISIBILITY_FENCE = 1,         /* Each native transition pays. */
  FERMATA_VISIBILITY_SERIALIZE_PAGE = 2 /* x86-64 only. Handles SIGSEGV. */
};

/* How generated code polls. fermata_poll tests the word under all three. */
enum {
  FERMATA_POLLING_WORD = 0,
  FERMATA_POLLING_THREAD_PAGE = 1, /* x86-64 only. Handles SIGSEGV. */
  FERMATA_POLLING_GLOBAL_PAGE = 2  /* x86-64 only. Handles SIGSEGV. A handshake becomes a stop. */
};

enum {
  /* fermata_enter_native saves the registers, so that fermata_thread_roots works on native threads. */
  FERMATA_NATIVE_ROOTS = 1 << 0,
  /* Keeps the totals and histograms that fermata_visit_statistics reads. */
  FERMATA_STATISTICS = 1 << 1,
  /* A slow stop reads the CPU clocks of late threads, to fill the record's last_thread_activity. */
  FERMATA_WATCH_LATE_THREADS = 1 << 2
};

/* Zero is the default of every field. Later releases add fields only at the end. */
typedef struct fermata_options {
  size_t size;           /* sizeof(fermata_options) */
  uint32_t visibility;   /* FERMATA_VISIBILITY_* */
  uint32_t polling;      /* FERMATA_POLLING_* */
  uint32_t flags;        /* FERMATA_NATIVE_ROOTS and its neighbours */
  uint32_t max_threads;  /* Default 131,072; at most 4,000,000. */
  int preemption_signal; /* Stops threads in preemptible regions; SIGURG is a good choice. */
  uint32_t reserved;     /* Zero. */
  void* handler_arg;     /* The last argument of the three handlers. */

  /* Setting this turns on the check of every transition. `call` names the function that was misused. */
  void (*on_misuse)(fermata_thread* thread, fermata_status status, const char* call, void* arg);
  /* Receives the bits of fermata_request, on their thread, as the last act of a poll. May unwind. */
  void (*on_request)(fermata_thread* thread, uint32_t bits, void* arg);
  /* Processes frames, on their thread, up to and including `frame`, and returns the next watermark.
   * `frame` is FERMATA_WATERMARK_TOP when the thread is about to resume in its newest frame. */
  uintptr_t (*on_watermark)(fermata_thread* thread, uintptr_t frame, void* arg);
} fermata_options;

FERMATA_API fermata_status fermata_domain_create(const fermata_options* or_null, fermata_domain** out);

/* Gives FERMATA_DOMAIN_IN_USE while a thread is attached, or a stop, ticket or call is unfinished. */
FERMATA_API fermata_status fermata_domain_destroy(fermata_domain* domain);

/* Stops the world for good. The caller carries on. Native and blocked threads carry on until they
 * return, and are then held. Later requests give FERMATA_SHUT_DOWN. */
FERMATA_API fermata_status fermata_domain_shutdown(fermata_domain* domain);

/* The FERMATA_VISIBILITY_* strategy now in force. */
FERMATA_API uint32_t fermata_domain_visibility(const fermata_domain* domain);

#endif
