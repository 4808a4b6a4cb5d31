/* What generated code needs in order to poll. docs/jit-contract.md gives the instruction sequences. */
#ifndef FERMATA_JIT_H
#define FERMATA_JIT_H

#include "fermata/thread.h"

/* Byte offsets into a fermata_thread. */
#define FERMATA_POLL_WORD_OFFSET 0
#define FERMATA_POLL_BYTE_OFFSET 0 /* Not zero whenever anything but a report of misuse awaits a poll. */
#define FERMATA_STATE_OFFSET 4
#define FERMATA_POLL_PAGE_OFFSET 8
#define FERMATA_WATERMARK_OFFSET 16

/* The address of a slow path that preserves every register and the flags. Push the frame of a return
 * poll, or zero; push the thread; call it. It pops both. Null except on x86-64. */
FERMATA_API const void* fermata_poll_stub(void);

/* The page that all trapping polls may read under FERMATA_POLLING_GLOBAL_PAGE, and otherwise null. */
FERMATA_API const void* fermata_global_poll_page(const fermata_domain* domain);

#if defined(__x86_64__)
/* A poll without a branch, under either of the page strategies. It must not be unwound through by a C++
 * exception, since the compiler sees no call here. */
FERMATA_INLINE void fermata_poll_trapping(const fermata_thread* thread) {
  /* Pairs with Thread::arm. */
  const void* page = __atomic_load_n(&thread->poll_page, __ATOMIC_RELAXED);
  __asm__ volatile("testl %%eax, (%0)" : : "r"(page) : "cc", "memory");
}
#endif

#endif
