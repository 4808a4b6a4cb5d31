// The native methods of the programs beside it.
#define _GNU_SOURCE
#include <fcntl.h>
#include <jni.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))

static jweak weak;
static jobject strong;
static pthread_t victim;
static struct sigaction earlier_action;
static char* faulting_page;
// All are sequentially consistent, and each is set by one thread and awaited by another.
static atomic_bool is_in_handler, may_leave_handler;
static _Atomic enum { spins, sleeps, freezes, exits, terminates } victim_behaviour;  // As Late.java has them.

JNIEXPORT void Java_Marking_holdWeakly(JNIEnv* env, UNUSED jclass self, jobject object) {
  weak = (*env)->NewWeakGlobalRef(env, object);
}

JNIEXPORT jobject Java_Marking_takeWeaklyHeld(JNIEnv* env) { return (*env)->NewLocalRef(env, weak); }

JNIEXPORT jboolean Java_Marking_isWeaklyHeldCleared(JNIEnv* env) {
  return (*env)->IsSameObject(env, weak, NULL);
}

JNIEXPORT void Java_Marking_holdStrongly(JNIEnv* env, UNUSED jclass self, jobject object) {
  strong = (*env)->NewGlobalRef(env, object);
}

JNIEXPORT jobject Java_Marking_releaseStronglyHeld(JNIEnv* env) {
  jobject object = (*env)->NewLocalRef(env, strong);
  (*env)->DeleteGlobalRef(env, strong);
  return object;
}

static void await_handler(void) {
  while (!atomic_exchange(&is_in_handler, false)) sched_yield();
}

static long long cpu_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void spin_for(int milliseconds) {
  for (const long long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;) {
  }
}

static bool log_has_warning(void) {
  char text[8192] = "";
  const int file = open("log", O_RDONLY);
  const bool has_text = read(file, text, sizeof text - 1) > 0;
  close(file);
  return has_text && strstr(text, "(End of list)") != NULL;
}

// It stays a while after the warning, so that the stop has a wait to describe.
// NOLINTBEGIN(bugprone-signal-handler): it interrupts only compiled or interpreted Java code.
static void stall(UNUSED int signal) {
  is_in_handler = true;
  while (!log_has_warning()) usleep(1000);
  if (victim_behaviour == freezes) raise(SIGSTOP);
  if (victim_behaviour == exits) exit(7);
  if (victim_behaviour == terminates) kill(getpid(), SIGTERM);
  if (victim_behaviour == spins) {
    spin_for(100);
  } else {
    usleep(100000);
  }
}
// NOLINTEND(bugprone-signal-handler)

JNIEXPORT void Java_Late_markVictim(void) { victim = pthread_self(); }

JNIEXPORT void Java_Late_stallVictim(UNUSED JNIEnv* env, UNUSED jclass self, jint behaviour) {
  victim_behaviour = behaviour;
  signal(SIGUSR1, stall);
  pthread_kill(victim, SIGUSR1);
  await_handler();
}

static void open_page(void) {
  mprotect(faulting_page, 1, PROT_READ | PROT_WRITE);
  sigaction(SIGSEGV, &earlier_action, NULL);
}

static void spin_in_fault(UNUSED int signal) {
  spin_for(30);
  open_page();
}

static void wait_in_fault(UNUSED int signal) {
  is_in_handler = true;
  while (!atomic_exchange(&may_leave_handler, false)) sched_yield();
  open_page();
}

static void* new_faulting_page(void (*handler)(int)) {
  const struct sigaction action = {.sa_handler = handler};
  sigaction(SIGSEGV, &action, &earlier_action);
  return faulting_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// The VM copies a small region in the running state.
JNIEXPORT void Java_Bulk_spinInsideVm(JNIEnv* env, UNUSED jclass self, jintArray array) {
  (*env)->GetIntArrayRegion(env, array, 0, 4, new_faulting_page(spin_in_fault));
}

JNIEXPORT jlong Java_Bulk_newFaultingPage(void) { return (jlong)new_faulting_page(wait_in_fault); }

JNIEXPORT void Java_Bulk_awaitFault(void) { await_handler(); }

JNIEXPORT void Java_Bulk_endFault(void) { may_leave_handler = true; }

JNIEXPORT jstring Java_Bulk_copyThroughC(JNIEnv* env, UNUSED jclass self, jstring text) {
  const char* encoded = (*env)->GetStringUTFChars(env, text, NULL);
  jstring copy = (*env)->NewStringUTF(env, encoded);
  (*env)->ReleaseStringUTFChars(env, text, encoded);
  return copy;
}
