/* What a thread does for itself: attach, poll and change state.
 * Unless a function says otherwise, only the thread that attached may pass its handle. */
#ifndef FERMATA_THREAD_H
#define FERMATA_THREAD_H

#include "fermata/base.h"

enum {
  FERMATA_STATE_RUNNING = 0,    /* A stop waits for its next poll. */
  FERMATA_STATE_RUNTIME = 1,    /* A stop waits for its next transition. */
  FERMATA_STATE_NATIVE = 2,     /* A stop goes ahead, and holds it when it returns. */
  FERMATA_STATE_BLOCKED = 3,    /* The same, and no stop even looks at it. */
  FERMATA_STATE_PREEMPTIBLE = 4 /* A stop interrupts it with a signal. */
};

/* The part of a thread that the inline functions and generated code use. Its layout is fixed. */
struct fermata_thread {
  uint32_t poll_word;    /* Others arm it. */
  uint32_t state;        /* Only the thread writes it. */
  const void* poll_page; /* What a trapping poll reads. */
  uintptr_t watermark;   /* The newest frame that is still to be processed. */
};

/* Polls test these bits of the poll word. Native transitions test all of it. */
#define FERMATA_POLL_MASK 0x7fffffffU

#define FERMATA_WATERMARK_TOP ((uintptr_t)0)
#define FERMATA_WATERMARK_NONE UINTPTR_MAX

/* Joins the domain in the running state, after any stop in progress. `name` is copied, and may be null.
 * A thread that exits while attached is detached. */
FERMATA_API fermata_status fermata_attach(fermata_domain* domain, const char* name, fermata_thread** out);

/* Leaves the domain from any state, after any stop in progress. Cancels the handshakes that await it. */
FERMATA_API fermata_status fermata_detach(fermata_thread* thread);

/* The calling thread's handle, or null if it is not attached. */
FERMATA_API fermata_thread* fermata_current(fermata_domain* domain);

/* Any thread that holds a valid handle may call these five. */
FERMATA_API fermata_thread_id fermata_id(const fermata_thread* thread);
FERMATA_API const char* fermata_name(const fermata_thread* thread);
FERMATA_API uint32_t fermata_state(const fermata_thread* thread);
FERMATA_API void fermata_set_user_data(fermata_thread* thread, void* data);
FERMATA_API void* fermata_user_data(const fermata_thread* thread);

/* The out-of-line halves of the inline functions, for them and for generated code. */
FERMATA_API void fermata_poll_slow(fermata_thread* thread);
FERMATA_API void fermata_poll_return_slow(fermata_thread* thread, uintptr_t frame);
FERMATA_API void fermata_enter_native_slow(fermata_thread* thread);
FERMATA_API void fermata_leave_native_slow(fermata_thread* thread);

/* True if fermata_poll would take its slow path. */
FERMATA_INLINE bool fermata_poll_pending(const fermata_thread* thread) {
  /* Pairs with Thread::arm. Relaxed, because a stale value only postpones the answer. */
  return __builtin_expect((__atomic_load_n(&thread->poll_word, __ATOMIC_RELAXED) & FERMATA_POLL_MASK) != 0,
                          0);
}

/* A safepoint: the thread may be stopped here, run handshakes, and receive requests. */
FERMATA_INLINE void fermata_poll(fermata_thread* thread) {
  if (fermata_poll_pending(thread)) fermata_poll_slow(thread);
}

/* A poll before returning into `frame`, which also has that frame processed if it is at or past the
 * watermark. A frame is any nonzero number that is larger for older frames, such as its address. */
FERMATA_INLINE void fermata_poll_return(fermata_thread* thread, uintptr_t frame) {
  /* Others set the watermark only while they hold the thread, so the hold orders this load. */
  if (fermata_poll_pending(thread) ||
      __builtin_expect(frame >= __atomic_load_n(&thread->watermark, __ATOMIC_RELAXED), 0))
    fermata_poll_return_slow(thread, frame);
}

/* Running to native. Never waits. */
FERMATA_INLINE void fermata_enter_native(fermata_thread* thread) {
  /* Pairs with the load in Thread::is_safe. The requester's membarrier orders it before the next load. */
  __atomic_store_n(&thread->state, FERMATA_STATE_NATIVE, __ATOMIC_RELEASE);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (__builtin_expect(__atomic_load_n(&thread->poll_word, __ATOMIC_RELAXED) != 0, 0))
    fermata_enter_native_slow(thread);
}

/* Native to running. A safepoint. */
FERMATA_INLINE void fermata_leave_native(fermata_thread* thread) {
  __atomic_store_n(&thread->state, FERMATA_STATE_RUNNING, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  /* Pairs with the end of a Claim, so that the thread sees what a handshake did in its place. */
  if (__builtin_expect(__atomic_load_n(&thread->poll_word, __ATOMIC_ACQUIRE) != 0, 0))
    fermata_leave_native_slow(thread);
}

/* To the blocked state. Never waits. In a native or blocked thread the pair nests and does nothing. */
FERMATA_API void fermata_enter_blocked(fermata_thread* thread);

/* Back to the state before fermata_enter_blocked. A safepoint. */
FERMATA_API void fermata_leave_blocked(fermata_thread* thread);

/* Leaves the blocked state and gives true, unless that would mean being held. A lock's waiter that gets
 * false should let go of the lock, or pass its wake-up on, before it calls fermata_leave_blocked. */
FERMATA_API bool fermata_try_leave_blocked(fermata_thread* thread);

/* Running to runtime and back. Leaving is a poll. No request bits are delivered in between. */
FERMATA_API void fermata_enter_runtime(fermata_thread* thread);
FERMATA_API void fermata_leave_runtime(fermata_thread* thread);

/* Brackets code without polls that may be stopped at any instruction, so it must hold no lock and call
 * neither libc nor this library. Needs the option preemption_signal. Leaving is a poll. */
FERMATA_API fermata_status fermata_enter_preemptible(fermata_thread* thread);
FERMATA_API void fermata_leave_preemptible(fermata_thread* thread);

/* Brackets code that must reach no safepoint, and nests. Inside, polls do nothing and requests for stops
 * and handshakes fail. With on_misuse set, every poll and transition inside is reported. */
FERMATA_API void fermata_forbid_safepoints(fermata_thread* thread);
FERMATA_API void fermata_allow_safepoints(fermata_thread* thread);

/* Has on_request called with `bits` at the thread's next poll. Any thread may call this, and so may a
 * signal handler, while it knows that the thread is attached. */
FERMATA_API void fermata_request(fermata_thread* thread, uint32_t bits);

/* Keeps the request bits in `mask` pending until a later call leaves them out. Gives the previous mask. */
FERMATA_API uint32_t fermata_defer_requests(fermata_thread* thread, uint32_t mask);

/* Marks `frame` and all older frames as unprocessed. With FERMATA_WATERMARK_TOP, on_watermark runs before
 * the thread resumes. For the thread itself, or for a stop or handshake that holds it. */
FERMATA_API fermata_status fermata_set_watermark(fermata_thread* thread, uintptr_t frame);

#endif
