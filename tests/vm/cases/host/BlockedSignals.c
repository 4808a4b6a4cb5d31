#include <jni.h>
#include <pthread.h>
#include <signal.h>

static JavaVM* vm;

static jboolean is_blocked(int number) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  return sigismember(&mask, number) == 1;
}

static void* visit(void* owner) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  JNIEnv* env = NULL;
  (*vm)->AttachCurrentThread(vm, (void**)&env, NULL);
  (*env)->CallStaticVoidMethod(env, owner, (*env)->GetStaticMethodID(env, owner, "visit", "()V"));
  (*vm)->DetachCurrentThread(vm);
  return is_blocked(SIGBUS) && is_blocked(SIGSEGV) && is_blocked(SIGTERM) ? owner : NULL;
}

JNIEXPORT jboolean Java_BlockedSignals_isBlocked(JNIEnv* env, jclass klass, jint number) {
  (void)env, (void)klass;
  return is_blocked(number);
}

JNIEXPORT jboolean Java_BlockedSignals_callFromNewThread(JNIEnv* env, jclass klass) {
  (*env)->GetJavaVM(env, &vm);
  pthread_t thread;
  void* result = NULL;
  pthread_create(&thread, NULL, visit, (*env)->NewGlobalRef(env, klass));
  pthread_join(thread, &result);
  return result != NULL;
}
