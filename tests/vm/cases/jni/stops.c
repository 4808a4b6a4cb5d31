// The native methods of Stops.java. A thread counts as held once the kernel says that it sleeps, because
// all that it does of itself is spin.
#define _GNU_SOURCE
#include <jni.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))

// All are sequentially consistent, and each is set by one thread and awaited by others.
static atomic_int caller, returner;
static atomic_bool is_observing, is_stalled, is_in_place, may_return, has_returned, is_released;
static atomic_bool is_in_section, may_leave_section;

static void await_flag(atomic_bool* flag) {
  while (!*flag) sched_yield();
}

static bool sleeps(int thread) {
  char path[64], status[256] = "";
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
  FILE* file = fopen(path, "r");
  if (file == NULL) return false;
  const bool is_asleep = fgets(status, sizeof status, file) != NULL && strstr(status, ") S ") != NULL;
  fclose(file);
  return is_asleep;
}

static void stall_until_released(UNUSED int signal, siginfo_t* fault, UNUSED void* context) {
  is_stalled = true;
  await_flag(&is_released);
  mprotect((void*)((size_t)fault->si_addr / getpagesize() * getpagesize()), 1, PROT_READ | PROT_WRITE);
}

// The VM copies a small region in the running state, and here faults in the middle of it.
JNIEXPORT void Java_Stops_stallInsideVm(JNIEnv* env, UNUSED jclass self, jintArray array) {
  await_flag(&is_in_place);
  const struct sigaction action = {.sa_sigaction = stall_until_released, .sa_flags = SA_SIGINFO};
  struct sigaction previous;
  sigaction(SIGSEGV, &action, &previous);
  (*env)->GetIntArrayRegion(env, array, 0, 4, mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  sigaction(SIGSEGV, &previous, NULL);
}

JNIEXPORT void Java_Stops_callInUntilReleased(JNIEnv* env, UNUSED jclass self, jintArray array) {
  caller = gettid();
  while (!is_released) {
    (*env)->GetArrayLength(env, array);
    sched_yield();
  }
}

JNIEXPORT void Java_Stops_returnWhenTold(void) {
  returner = gettid();
  await_flag(&may_return);
}

JNIEXPORT void Java_Stops_noteReturned(UNUSED JNIEnv* env, UNUSED jclass self, jboolean really) {
  has_returned = really;
}

JNIEXPORT void Java_Stops_awaitAllInPlace(void) {
  while (caller == 0 || returner == 0 || !is_observing) sched_yield();
  is_in_place = true;
  await_flag(&is_stalled);
}

// If calling in is not held, this waits until the test times out.
JNIEXPORT jstring Java_Stops_observeStop(JNIEnv* env) {
  is_observing = true;
  await_flag(&is_stalled);
  while (!sleeps(caller)) sched_yield();
  may_return = true;
  while (!has_returned && !sleeps(returner)) sched_yield();
  const bool was_held = !has_returned;
  is_released = true;
  return (*env)->NewStringUTF(env, was_held ? "during the stop: calling in is held, returning is held"
                                            : "a native method returned during the stop");
}

JNIEXPORT void Java_Stops_writeInCriticalSection(JNIEnv* env, UNUSED jclass self, jbyteArray array) {
  jbyte* elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
  elements[0] = 1;
  is_in_section = true;
  await_flag(&may_leave_section);
  may_leave_section = false;
  elements[2] = 3;
  (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT void Java_Stops_awaitCriticalSection(void) {
  await_flag(&is_in_section);
  is_in_section = false;
}

JNIEXPORT void Java_Stops_endCriticalSection(void) { may_leave_section = true; }
