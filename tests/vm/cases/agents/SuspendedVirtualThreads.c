#include "agent.h"

// The header is that of JDK 17, so these follow the specification of JVMTI 21.
enum { virtual_threads_bit = 44, start_event = 87, end_event = 88 };
typedef jvmtiError(JNICALL* ChangeAll)(jvmtiEnv*, jint, const jthread*);

static jvmtiEnv* jvmti;
static jclass test;

static void tell(JNIEnv* env, const char* method, jthread thread) {
  (*env)->CallStaticVoidMethod(env, test,
                               (*env)->GetStaticMethodID(env, test, method, "(Ljava/lang/Thread;)V"), thread);
}

static void JNICALL on_start(UNUSED jvmtiEnv* self, JNIEnv* env, jthread thread) {
  tell(env, "started", thread);
}
static void JNICALL on_end(UNUSED jvmtiEnv* self, JNIEnv* env, jthread thread) {
  tell(env, "ending", thread);
}

// It notes the step in the storage of the thread that the event names.
static void JNICALL on_step(UNUSED jvmtiEnv* self, UNUSED JNIEnv* env, jthread thread, jmethodID method,
                            UNUSED jlocation location) {
  char* name = NULL;
  CALL(GetMethodName, method, &name, NULL, NULL);
  if (strcmp(name, "stepped") == 0) CALL(SetThreadLocalStorage, thread, (void*)1);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, UNUSED char* options, UNUSED void* reserved) {
  jvmti = new_environment(vm);
  const jvmtiCapabilities wanted = {.can_suspend = 1, .can_generate_single_step_events = 1};
  CALL(AddCapabilities, &wanted);
  return JNI_OK;
}

JNIEXPORT void JNICALL Java_SuspendedVirtualThreads_watch(JNIEnv* env, jclass klass) {
  test = (*env)->NewGlobalRef(env, klass);
  SHOW(SetEventNotificationMode, JVMTI_ENABLE, (jvmtiEvent)start_event, NULL);
  jvmtiCapabilities wanted = {0};
  ((unsigned char*)&wanted)[virtual_threads_bit / 8] = 1U << virtual_threads_bit % 8;
  CALL(AddCapabilities, &wanted);
  const struct {
    jvmtiEventCallbacks of_17;
    jvmtiEventThreadStart start, end;
  } callbacks = {{.SingleStep = on_step}, on_start, on_end};
  CALL(SetEventCallbacks, &callbacks.of_17, sizeof callbacks);
  CALL(SetEventNotificationMode, JVMTI_ENABLE, (jvmtiEvent)start_event, NULL);
  CALL(SetEventNotificationMode, JVMTI_ENABLE, (jvmtiEvent)end_event, NULL);
}

JNIEXPORT jint JNICALL Java_SuspendedVirtualThreads_change(UNUSED JNIEnv* env, UNUSED jclass klass,
                                                           jthread thread, jboolean suspends) {
  return suspends ? TRY(SuspendThread, thread) : TRY(ResumeThread, thread);
}

JNIEXPORT jint JNICALL Java_SuspendedVirtualThreads_changeAllBut(UNUSED JNIEnv* env, UNUSED jclass klass,
                                                                 jthread thread, jboolean suspends) {
  ChangeAll change = NULL;
  *(void**)&change = suspends ? (*jvmti)->reserved118 : (*jvmti)->reserved119;
  return change(jvmti, thread != NULL, &thread);
}

JNIEXPORT jboolean JNICALL Java_SuspendedVirtualThreads_isSuspended(UNUSED JNIEnv* env, UNUSED jclass klass,
                                                                    jthread thread) {
  jint state = 0;
  CALL(GetThreadState, thread, &state);
  return (state & JVMTI_THREAD_STATE_SUSPENDED) != 0;
}

JNIEXPORT void JNICALL Java_SuspendedVirtualThreads_step(UNUSED JNIEnv* env, UNUSED jclass klass,
                                                         jthread thread) {
  CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_SINGLE_STEP, thread);
}

JNIEXPORT jboolean JNICALL Java_SuspendedVirtualThreads_hasStepped(UNUSED JNIEnv* env, UNUSED jclass klass) {
  void* storage = NULL;
  CALL(GetThreadLocalStorage, NULL, &storage);
  return storage != NULL;
}
