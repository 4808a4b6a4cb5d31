#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

static pthread_t target;
static atomic_int arrivals;

static void note_arrival(int number) {
  (void)number;
  ++arrivals;
}

// Without SA_RESTART, as a profiler's may be, so the signal ends any system call.
JNIEXPORT void JNICALL Java_SignalledPark_becomeTarget(JNIEnv* env, jclass klass) {
  (void)env;
  (void)klass;
  const struct sigaction action = {.sa_handler = note_arrival};
  sigaction(SIGPROF, &action, NULL);
  target = pthread_self();
}

JNIEXPORT void JNICALL Java_SignalledPark_signalTarget(JNIEnv* env, jclass klass) {
  (void)env;
  (void)klass;
  pthread_kill(target, SIGPROF);
}

JNIEXPORT jint JNICALL Java_SignalledPark_arrivals(JNIEnv* env, jclass klass) {
  (void)env;
  (void)klass;
  return arrivals;
}
