#include <jni.h>
#include <pthread.h>

static JavaVM* vm;
static jclass owner;
static pthread_key_t key;
static jboolean is_cancelled, detaches;

static void detach(void* unused) {
  (void)unused;
  (*vm)->DetachCurrentThread(vm);
}

static void* run(void* unused) {
  JNIEnv* env = NULL;
  (*vm)->AttachCurrentThreadAsDaemon(vm, (void**)&env, NULL);
  if (detaches) pthread_setspecific(key, env);
  (*env)->CallStaticIntMethod(env, owner, (*env)->GetStaticMethodID(env, owner, "descend", "(I)I"), 40);
  return unused;
}

JNIEXPORT void Java_UnwoundThreads_end(void) {
  if (!is_cancelled) pthread_exit(NULL);
  pthread_cancel(pthread_self());
  pthread_testcancel();
}

JNIEXPORT void Java_UnwoundThreads_runThread(JNIEnv* env, jclass klass, jboolean cancels,
                                             jboolean detaches_in_destructor) {
  if (owner == NULL) {
    (*env)->GetJavaVM(env, &vm);
    owner = (*env)->NewGlobalRef(env, klass);
    pthread_key_create(&key, detach);
  }
  is_cancelled = cancels;
  detaches = detaches_in_destructor;
  pthread_t thread;
  pthread_create(&thread, NULL, run, NULL);
  pthread_join(thread, NULL);
}
