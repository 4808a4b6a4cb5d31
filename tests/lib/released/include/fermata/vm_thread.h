/* An optional thread that runs stops for callers that do not want to wait for them. */
#ifndef FERMATA_VM_THREAD_H
#define FERMATA_VM_THREAD_H

#include "fermata/base.h"

typedef struct fermata_vm_thread fermata_vm_thread;

/* The reason of the stops that only keep the guarantee below. */
#define FERMATA_GUARANTEED_REASON "guaranteed"

/* Unless `guaranteed_interval_ns` is zero, the thread stops the world whenever that long has passed
 * without a stop, so that the cleanup tasks run. */
FERMATA_API fermata_status fermata_vm_thread_start(fermata_domain* domain, uint64_t guaranteed_interval_ns,
                                                   fermata_vm_thread** out);

/* Queues `op` and returns at once; `reason` is copied. Operations run in order, and those that are queued
 * together share one stop, which takes the first one's reason. */
FERMATA_API fermata_status fermata_vm_thread_submit(fermata_vm_thread* vm_thread, const char* reason,
                                                    void (*op)(void*), void* arg);

/* Waits, as blocked, for the queue to drain, then ends the thread and frees it. */
FERMATA_API fermata_status fermata_vm_thread_join(fermata_vm_thread* vm_thread);

#endif
