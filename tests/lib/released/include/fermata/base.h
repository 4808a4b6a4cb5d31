/* The handles and statuses that every part of the C API shares. */
#ifndef FERMATA_BASE_H
#define FERMATA_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FERMATA_API extern "C" __attribute__((visibility("default")))
#define FERMATA_INLINE inline __attribute__((always_inline))
#else
#define FERMATA_API extern __attribute__((visibility("default")))
#define FERMATA_INLINE static inline __attribute__((always_inline))
#endif

/* A set of threads that stop together. */
typedef struct fermata_domain fermata_domain;

/* One thread's membership of one domain, valid until it detaches. */
typedef struct fermata_thread fermata_thread;

/* Names a thread within its domain. Never zero and never reused, so it may outlive the thread. */
typedef uint64_t fermata_thread_id;

typedef enum fermata_status {
  FERMATA_OK = 0,
  FERMATA_INVALID_ARGUMENT = 1,
  FERMATA_OUT_OF_RESOURCES = 2,
  FERMATA_UNSUPPORTED = 3,
  FERMATA_DOMAIN_IN_USE = 4,
  FERMATA_ALREADY_ATTACHED = 5,
  FERMATA_WRONG_THREAD = 6,
  FERMATA_TOO_MANY_THREADS = 7,
  FERMATA_THREAD_GONE = 8,
  FERMATA_TIMED_OUT = 9,
  FERMATA_CANCELLED = 10,
  FERMATA_NOT_STOPPED = 11,
  FERMATA_NOT_SUSPENDED = 12,
  FERMATA_WOULD_DEADLOCK = 13,
  FERMATA_SAFEPOINT_FORBIDDEN = 14,
  FERMATA_WRONG_STATE = 15,
  FERMATA_SHUT_DOWN = 16,
  FERMATA_NO_ROOTS = 17,
  FERMATA_STATUS_RANGE_ = 0x7fffffff /* Leaves room for the statuses of later releases. */
} fermata_status;

/* A sentence that explains the status. Never null, and never to be freed. */
FERMATA_API const char* fermata_status_message(fermata_status status);

#endif
