#define _GNU_SOURCE
#include <jni.h>
#include <sched.h>
#include <unistd.h>

static cpu_set_t original;

// Some versions of HotSpot ask about the process's first thread.
static void set_affinity(const cpu_set_t* mask) {
  sched_setaffinity(0, sizeof *mask, mask);
  sched_setaffinity(getpid(), sizeof *mask, mask);
}

JNIEXPORT void Java_ChangingProcessors_keepOneProcessor(void) {
  sched_getaffinity(0, sizeof original, &original);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  set_affinity(&one);
}

JNIEXPORT void Java_ChangingProcessors_restoreProcessors(void) { set_affinity(&original); }
