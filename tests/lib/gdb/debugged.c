/* Takes the faults of both kinds of page poll, and then a real one. `check` runs it under gdb. */
#include <fermata/fermata.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

static int requests;

static void count_request(fermata_thread* thread, uint32_t bits, void* arg) {
  (void)thread, (void)bits, (void)arg;
  ++requests;
}

static void* stop_once(void* domain) {
  fermata_stop_begin(domain, NULL);
  ++requests;
  fermata_stop_end(domain);
  return NULL;
}

/* One of each way to begin, labelled for breakpoints. */
__attribute__((noinline)) static void take_polls(fermata_thread* self) {
  fermata_request(self, 1);
  __asm__ volatile("plain_poll: testl %%eax, (%0)" : : "d"(self->poll_page) : "cc", "memory");
  fermata_request(self, 1);
  __asm__ volatile("mov %0, %%r9; prefixed_poll: testl %%eax, (%%r9)"
                   :
                   : "r"(self->poll_page)
                   : "r9", "cc", "memory");
}

__attribute__((noinline)) static void really_fault(void) {
  *(volatile char*)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static fermata_thread* attach_to_new_domain(uint32_t polling, fermata_domain** domain) {
  const fermata_options options = {.size = sizeof options, .polling = polling, .on_request = count_request};
  fermata_thread* self = NULL;
  fermata_domain_create(&options, domain);
  fermata_attach(*domain, "main", &self);
  return self;
}

int main(void) {
  fermata_domain* domain = NULL;
  take_polls(attach_to_new_domain(FERMATA_POLLING_THREAD_PAGE, &domain));
  const fermata_thread* self = attach_to_new_domain(FERMATA_POLLING_GLOBAL_PAGE, &domain);
  pthread_t requester;
  pthread_create(&requester, NULL, stop_once, domain);
  for (const int before = 2; requests == before;) fermata_poll_trapping(self);
  pthread_join(requester, NULL);
  fprintf(stderr, "answered %d polls\n", requests);
  really_fault();
}
