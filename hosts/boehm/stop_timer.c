/* Preloaded into a client of the Boehm collector. It times each stop by the collector's own events, and
 * prints a line of percentiles at exit. */
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { max_samples = 100000 };

typedef struct samples {
  double began;
  size_t count;
  double microseconds[max_samples];
} samples;

/* Events come under the allocation lock. */
static samples stopping;
static samples restarting;

static double now_microseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void finish(samples* phase) {
  if (phase->count < max_samples) phase->microseconds[phase->count++] = now_microseconds() - phase->began;
}

static void on_event(GC_EventType event) {
  switch (event) {
    case GC_EVENT_PRE_STOP_WORLD: stopping.began = now_microseconds(); break;
    case GC_EVENT_POST_STOP_WORLD: finish(&stopping); break;
    case GC_EVENT_PRE_START_WORLD: restarting.began = now_microseconds(); break;
    case GC_EVENT_POST_START_WORLD: finish(&restarting); break;
    default: break;
  }
}

static int compare(const void* left, const void* right) {
  const double difference = *(const double*)left - *(const double*)right;
  return (difference > 0) - (difference < 0);
}

static double percentile(samples* phase, size_t percent) {
  qsort(phase->microseconds, phase->count, sizeof(double), compare);
  return phase->microseconds[phase->count * percent / 100];
}

static double began;

__attribute__((constructor)) static void start(void) {
  began = now_microseconds();
  GC_set_on_collection_event(on_event);
}

__attribute__((destructor)) static void report(void) {
  GC_set_on_collection_event(NULL);
  printf("%6zu %9.0f %9.0f %9.0f %9.0f %7.2f\n", stopping.count, percentile(&stopping, 50),
         percentile(&stopping, 99), percentile(&restarting, 50), percentile(&restarting, 99),
         (now_microseconds() - began) / 1e6);
}
