/* A conservative mark-and-sweep collector for several threads.
 *
 * Each thread builds lists that only its stack and registers refer to. Whichever finds the heap full stops
 * the world, and the stopped threads help it to mark. Sweeping is lazy: allocation skips marked nodes. */
#include <fermata/fermata.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { thread_count = 4, heap_nodes = 1 << 16, block_nodes = 256, list_length = 1000, list_count = 500 };

typedef struct node {
  struct node* next;
  long value;
} node;

typedef struct mutator {
  fermata_thread* self;
  size_t cursor, limit; /* The part of the heap that it is allocating from. */
} mutator;

static fermata_domain* domain;
static node heap[heap_nodes];
static atomic_bool marks[heap_nodes];
static atomic_size_t next_block;
static int collections;

/* The roots of one collection, and the next that no marker has taken. */
static fermata_roots roots[thread_count];
static size_t root_count;
static atomic_size_t next_root;

static void check(fermata_status status) {
  if (status == FERMATA_OK) return;
  fprintf(stderr, "collector: %s\n", fermata_status_message(status));
  exit(1);
}

/* Any word that points into the heap counts as a reference. */
static void mark_from(uintptr_t word) {
  while (word - (uintptr_t)heap < sizeof heap) {
    const size_t index = (word - (uintptr_t)heap) / sizeof(node);
    if (atomic_exchange(&marks[index], true)) return;
    word = (uintptr_t)heap[index].next;
  }
}

static void mark_some_threads(void* unused) {
  (void)unused;
  for (size_t index; (index = atomic_fetch_add(&next_root, 1)) < root_count;) {
    const fermata_roots* thread = &roots[index];
    for (size_t slot = 0; slot < thread->register_count; ++slot) mark_from(thread->registers[slot]);
    for (const uintptr_t* word = thread->stack_pointer; (const void*)word < thread->stack_base; ++word)
      mark_from(*word);
  }
}

static void note_thread(fermata_thread* thread, void* unused) {
  (void)unused;
  mutator* owner = fermata_user_data(thread);
  owner->cursor = owner->limit = 0;
  roots[root_count].size = sizeof(fermata_roots);
  check(fermata_thread_roots(thread, &roots[root_count++]));
}

static void collect(void* unused) {
  (void)unused;
  if (next_block < heap_nodes) return; /* Another thread's collection came first. */
  for (size_t index = 0; index < heap_nodes; ++index)
    atomic_store_explicit(&marks[index], false, memory_order_relaxed); /* fermata_share_work publishes it. */
  root_count = 0;
  next_root = 0;
  check(fermata_visit_threads(domain, note_thread, NULL));
  check(fermata_share_work(domain, thread_count, mark_some_threads, NULL));
  next_block = 0;
  ++collections;
}

static node* allocate(mutator* me) {
  fermata_poll(me->self);
  for (;;) {
    while (me->cursor < me->limit)
      if (!marks[me->cursor++]) return &heap[me->cursor - 1];
    const size_t block = atomic_fetch_add(&next_block, block_nodes);
    if (block < heap_nodes) {
      me->cursor = block;
      me->limit = block + block_nodes;
    } else {
      check(fermata_stop_world(domain, "collect", collect, NULL));
    }
  }
}

static bool is_intact(const node* list) {
  long expected = list_length;
  for (; list != NULL && list->value == expected; list = list->next) --expected;
  return list == NULL && expected == 0;
}

static void* build_lists(void* damaged_lists) {
  mutator me = {0};
  check(fermata_attach(domain, "mutator", &me.self));
  fermata_set_user_data(me.self, &me);
  for (int round = 0; round < list_count; ++round) {
    node* list = NULL;
    for (long value = 1; value <= list_length; ++value) {
      node* head = allocate(&me);
      *head = (node){list, value};
      list = head;
    }
    /* Where a real program would wait for input. Collections go on, and must keep the list. */
    fermata_enter_blocked(me.self);
    sched_yield();
    fermata_leave_blocked(me.self);
    if (!is_intact(list)) atomic_fetch_add((atomic_int*)damaged_lists, 1);
  }
  check(fermata_detach(me.self));
  return NULL;
}

int main(void) {
  check(fermata_domain_create(NULL, &domain));
  atomic_int damaged_lists = 0;
  pthread_t threads[thread_count];
  for (int index = 0; index < thread_count; ++index)
    if (pthread_create(&threads[index], NULL, build_lists, &damaged_lists) != 0)
      check(FERMATA_OUT_OF_RESOURCES);
  for (int index = 0; index < thread_count; ++index) pthread_join(threads[index], NULL);
  check(fermata_domain_destroy(domain));
  printf("%d collections, %d damaged lists\n", collections, (int)damaged_lists);
  return collections > 0 && damaged_lists == 0 ? 0 : 1;
}
