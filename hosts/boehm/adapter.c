/* Has the Boehm collector stop its threads with libfermata. CMakeLists.txt renames the collector's own
 * definitions of the functions below from GC_* to host_*, so none of its source is changed.
 *
 * Its clients have no polls, so a thread is preemptible unless it is waiting for the allocation lock or is
 * inside GC_do_blocking. It is then blocked, and a stop does not disturb it.
 *
 * Invariant: whoever stops, suspends, attaches or detaches owns the allocation lock. So a thread that the
 * library has call malloc never waits for one that was preempted there. */
#include <fermata/fermata.h>
#include <sched.h>
#include <signal.h>

#include "private/pthread_support.h"

void host_init_thread_local(GC_tlfs lists);
void host_destroy_thread_local(GC_tlfs lists);
void host_push_all_stacks(void);
void host_do_blocking_inner(ptr_t call, void* context);
void* host_call_with_gc_active(GC_fn_type function, void* arg);
int __real_pthread_mutex_lock(pthread_mutex_t* mutex);

static fermata_domain* domain;
static pthread_key_t exit_key;

/* A field of the collector's record that only its own signals use holds the thread's id, and this. */
#define IS_SUSPENDED ((AO_t)1 << 63)
#define ID_OF(record) ((record)->stop_info.last_stop_count)

static void check(fermata_status status) {
  if (status != FERMATA_OK) ABORT(fermata_status_message(status));
}

/* The library may not be called in a preemptible region. Gives null unless the caller was in one. */
static fermata_thread* pause_preemption(void) {
  fermata_thread* self = fermata_current(domain);
  if (self == NULL || fermata_state(self) != FERMATA_STATE_PREEMPTIBLE) return NULL;
  fermata_leave_preemptible(self);
  return self;
}

static void resume_preemption(fermata_thread* self_or_null) {
  if (self_or_null != NULL) check(fermata_enter_preemptible(self_or_null));
}

/* Threads */

static void attach(GC_thread record) {
  sigset_t preemption;
  sigemptyset(&preemption);
  sigaddset(&preemption, GC_get_suspend_signal());
  pthread_sigmask(SIG_UNBLOCK, &preemption, NULL);
  fermata_thread* self = NULL;
  check(fermata_attach(domain, NULL, &self));
  fermata_set_user_data(self, record);
  ID_OF(record) = fermata_id(self);
  resume_preemption(self);
}

/* The destructor of the domain's key has just detached this exiting thread, but those of the client's keys
 * may still allocate. Guile's does. */
static void attach_for_later_destructors(void* record) {
  LOCK();
  attach(record);
  UNLOCK();
}

void GC_stop_init(void) {
  /* Clients know to leave that signal unblocked. */
  const fermata_options options = {.size = sizeof options, .preemption_signal = GC_get_suspend_signal()};
  check(fermata_domain_create(&options, &domain));
  if (pthread_key_create(&exit_key, attach_for_later_destructors) != 0) check(FERMATA_OUT_OF_RESOURCES);
}

/* Each thread calls these two for itself, as it registers and unregisters. */
void GC_init_thread_local(GC_tlfs lists) {
  host_init_thread_local(lists);
  GC_thread record = GC_lookup_thread(pthread_self());
  pthread_setspecific(exit_key, record);
  attach(record);
}

void GC_destroy_thread_local(GC_tlfs lists) {
  host_destroy_thread_local(lists);
  pthread_setspecific(exit_key, NULL);
  pause_preemption();
  fermata_thread* self = fermata_current(domain);
  if (self != NULL) check(fermata_detach(self));
}

/* Stops */

static fermata_thread* preemptible_collector;

static fermata_roots roots_of(fermata_thread* thread) {
  fermata_roots roots = {.size = sizeof roots};
  check(fermata_thread_roots(thread, &roots));
  return roots;
}

/* The collector finds its own stack pointer, and that of a thread in GC_do_blocking. */
static bool needs_roots(fermata_thread* thread) {
  GC_thread record = fermata_user_data(thread);
  return !record->thread_blocked && !pthread_equal(record->id, pthread_self());
}

static void note_stack_pointer(fermata_thread* thread, void* unused) {
  (void)unused;
  GC_thread record = fermata_user_data(thread);
  if (needs_roots(thread)) record->stop_info.stack_ptr = (ptr_t)roots_of(thread).stack_pointer;
}

static void push_registers(fermata_thread* thread, void* unused) {
  (void)unused;
  if (!needs_roots(thread)) return;
  const fermata_roots roots = roots_of(thread);
  GC_push_all_eager(roots.registers, roots.registers + roots.register_count);
}

void GC_stop_world(void) {
  preemptible_collector = pause_preemption();
  /* No thread may be stopped while it owns one of these two, which the collection needs. */
  if (GC_parallel) GC_acquire_mark_lock();
  if (GC_manual_vdb) GC_acquire_dirty_lock();
  check(fermata_stop_begin(domain, NULL));
  if (GC_manual_vdb) GC_release_dirty_lock();
  if (GC_parallel) GC_release_mark_lock();
  check(fermata_visit_threads(domain, note_stack_pointer, NULL));
}

void GC_start_world(void) {
  check(fermata_stop_end(domain));
  resume_preemption(preemptible_collector);
}

/* Incremental marking also calls this while the threads run. */
void GC_push_all_stacks(void) {
  host_push_all_stacks();
  if (fermata_current_stop(domain) != NULL) check(fermata_visit_threads(domain, push_registers, NULL));
}

/* Waiting */

int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  fermata_thread* self = mutex == &GC_allocate_ml ? pause_preemption() : NULL;
  if (self == NULL) return __real_pthread_mutex_lock(mutex);
  for (;;) {
    fermata_enter_blocked(self);
    __real_pthread_mutex_lock(mutex);
    if (fermata_try_leave_blocked(self)) break;
    /* It has been suspended, and must not be held with the lock. */
    pthread_mutex_unlock(mutex);
    fermata_leave_blocked(self);
  }
  resume_preemption(self);
  return 0;
}

static void* call_while_blocked(void* call_pointer) {
  const struct blocking_data* call = call_pointer;
  fermata_thread* self = pause_preemption();
  if (self == NULL) return call->fn(call->client_data);
  fermata_enter_blocked(self);
  void* result = call->fn(call->client_data);
  fermata_leave_blocked(self);
  resume_preemption(self);
  return result;
}

void GC_do_blocking_inner(ptr_t call_pointer, void* context) {
  struct blocking_data* call = (struct blocking_data*)call_pointer;
  struct blocking_data wrapped = {call_while_blocked, call};
  host_do_blocking_inner((ptr_t)&wrapped, context);
  call->client_data = wrapped.client_data;
}

/* A callback from inside GC_do_blocking. */
GC_API void* GC_CALL GC_call_with_gc_active(GC_fn_type function, void* arg) {
  fermata_thread* self = fermata_current(domain);
  if (self == NULL || fermata_state(self) != FERMATA_STATE_BLOCKED)
    return host_call_with_gc_active(function, arg);
  fermata_leave_blocked(self);
  resume_preemption(self);
  void* result = host_call_with_gc_active(function, arg);
  pause_preemption();
  fermata_enter_blocked(self);
  return result;
}

/* Suspension. The library counts, and the collector does not. */

GC_API void GC_CALL GC_suspend_thread(pthread_t thread) {
  const bool is_self = pthread_equal(thread, pthread_self());
  LOCK();
  GC_thread record = GC_lookup_thread(thread);
  if (record == NULL || (ID_OF(record) & IS_SUSPENDED) != 0) {
    UNLOCK();
    return;
  }
  const fermata_thread_id id = ID_OF(record);
  ID_OF(record) |= IS_SUSPENDED;
  /* A thread that is building a free list would hold up the next collection. */
  if (GC_parallel) GC_wait_for_reclaim();
  fermata_thread* self = pause_preemption();
  if (is_self) UNLOCK();
  const fermata_status status = fermata_suspend(domain, id);
  if (status != FERMATA_THREAD_GONE) check(status);
  resume_preemption(self);
  if (!is_self) UNLOCK();
}

GC_API void GC_CALL GC_resume_thread(pthread_t thread) {
  LOCK();
  GC_thread record = GC_lookup_thread(thread);
  if (record != NULL && (ID_OF(record) & IS_SUSPENDED) != 0) {
    ID_OF(record) &= ~IS_SUSPENDED;
    fermata_thread* self = pause_preemption();
    /* One that suspends itself has let go of the lock a moment before. */
    while (fermata_resume(domain, ID_OF(record)) == FERMATA_NOT_SUSPENDED) sched_yield();
    resume_preemption(self);
  }
  UNLOCK();
}

GC_API int GC_CALL GC_is_thread_suspended(pthread_t thread) {
  LOCK();
  GC_thread record = GC_lookup_thread(thread);
  const bool is_suspended = record != NULL && (ID_OF(record) & IS_SUSPENDED) != 0;
  UNLOCK();
  return is_suspended;
}
