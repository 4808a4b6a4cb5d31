#include "agent.h"

static jvmtiEnv* jvmti;

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, UNUSED char* options, UNUSED void* reserved) {
  jvmti = new_environment(vm);
  return JNI_OK;
}

// Of the frames, it prints those of the test's own methods. Null stands for the caller.
JNIEXPORT void JNICALL Java_ObservedVirtualThreads_describe(JNIEnv* env, jclass klass, jthread thread) {
  jint state = 0, count = 0;
  jvmtiThreadInfo info;
  jvmtiFrameInfo frames[64];
  CALL(GetThreadState, thread, &state);
  CALL(GetThreadInfo, thread, &info);
  const jvmtiError error = TRY(GetStackTrace, thread, 0, 64, frames, &count);
  printf("%s: state %x, daemon %d, priority %d, error %d:", info.name,
         (unsigned)(state & JVMTI_JAVA_LANG_THREAD_STATE_MASK), info.is_daemon, (int)info.priority,
         (int)error);
  for (jint index = 0; index < count; ++index) {
    char* name = NULL;
    jclass holder = NULL;
    CALL(GetMethodName, frames[index].method, &name, NULL, NULL);
    CALL(GetMethodDeclaringClass, frames[index].method, &holder);
    if ((*env)->IsSameObject(env, holder, klass)) printf(" %s@%d", name, (int)frames[index].location);
  }
  printf("\n");
}

JNIEXPORT jthread JNICALL Java_ObservedVirtualThreads_current(UNUSED JNIEnv* env, UNUSED jclass klass) {
  jthread thread = NULL;
  CALL(GetCurrentThread, &thread);
  return thread;
}
