/* A plugin with libfermata.a inside. plugins_test.cpp loads two copies. */
#include <fermata/fermata.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static fermata_domain* domain;
static fermata_options options;
static pthread_t mutator;
static atomic_bool is_ready;
static atomic_bool must_end;

/* It can be stopped only through a signal handler. */
static void* run_mutator(void* unused) {
  fermata_thread* self = NULL;
  fermata_attach(domain, "mutator", &self);
  if (options.preemption_signal != 0) fermata_enter_preemptible(self);
  for (is_ready = true; !must_end;) {
#if defined(__x86_64__)
    if (options.preemption_signal == 0) fermata_poll_trapping(self);
#endif
  }
  return unused;
}

static void nothing(void* unused) { (void)unused; }

fermata_status plugin_create(const fermata_options* chosen) {
  options = *chosen;
  return fermata_domain_create(&options, &domain);
}

fermata_status plugin_attach(void) {
  fermata_thread* self = NULL;
  return fermata_attach(domain, "visitor", &self);
}

fermata_status plugin_stop_a_thread(void) {
  is_ready = must_end = false;
  if (pthread_create(&mutator, NULL, run_mutator, NULL) != 0) return FERMATA_OUT_OF_RESOURCES;
  while (!is_ready) sched_yield();
  const fermata_status status = fermata_stop_world(domain, "plugin", nothing, NULL);
  must_end = true;
  pthread_join(mutator, NULL);
  return status;
}

fermata_status plugin_destroy(void) { return fermata_domain_destroy(domain); }
