#include <jni.h>
#include <pthread.h>
#include <stdatomic.h>

static JavaVM* vm;
static pthread_key_t key;
static jclass owner;
static jint last_round;
static jboolean attaches_again;
static atomic_int faults;
static _Thread_local int rounds;

// The result stays behind as a local reference.
static void call_back(JNIEnv* env) {
  jarray array =
      (*env)->CallStaticObjectMethod(env, owner, (*env)->GetStaticMethodID(env, owner, "callback", "()[I"));
  jint* elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
  faults += elements[0] != 42;
  (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

static JNIEnv* attach_and_call_back(void) {
  JNIEnv* env = NULL;
  faults += (*vm)->AttachCurrentThreadAsDaemon(vm, (void**)&env, NULL) != JNI_OK;
  call_back(env);
  return env;
}

static void destroy(void* env) {
  if (++rounds < last_round) {
    pthread_setspecific(key, env);
    return;
  }
  call_back(env);
  faults += (*vm)->DetachCurrentThread(vm) != JNI_OK;
  if (!attaches_again) return;
  attach_and_call_back();
  faults += (*vm)->DetachCurrentThread(vm) != JNI_OK;
}

static void* run(void* unused) {
  JNIEnv* env = attach_and_call_back();
  if (last_round != 0) pthread_setspecific(key, env);
  return unused;
}

JNIEXPORT jint Java_ExitingThreads_runThreads(JNIEnv* env, jclass klass, jint count, jint round,
                                              jboolean again) {
  if (owner == NULL) {
    (*env)->GetJavaVM(env, &vm);
    owner = (*env)->NewGlobalRef(env, klass);
    pthread_key_create(&key, destroy);
  }
  last_round = round;
  attaches_again = again;
  pthread_t threads[count];
  for (int index = 0; index < count; ++index) pthread_create(&threads[index], NULL, run, NULL);
  for (int index = 0; index < count; ++index) pthread_join(threads[index], NULL);
  return atomic_exchange(&faults, 0);
}
