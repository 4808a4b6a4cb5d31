// The native methods of CriticalCommit.java.
#include <jni.h>
#include <sched.h>

#define NATIVE(name, ...) \
  Java_CriticalCommit_##name(JNIEnv* env, __attribute__((unused)) jclass self, __VA_ARGS__)

static jint* enter(JNIEnv* env, jintArray array) {
  return (*env)->GetPrimitiveArrayCritical(env, array, NULL);
}

static void leave(JNIEnv* env, jintArray array, jint* elements, jint mode) {
  (*env)->ReleasePrimitiveArrayCritical(env, array, elements, mode);
}

JNIEXPORT jboolean NATIVE(writeInTwoSteps, jintArray array, jint last_mode) {
  jboolean is_copy = JNI_TRUE;
  jint* elements = (*env)->GetPrimitiveArrayCritical(env, array, &is_copy);
  elements[0] = 1;
  leave(env, array, elements, JNI_COMMIT);
  elements[1] = 2;
  leave(env, array, elements, last_mode);
  return is_copy;
}

JNIEXPORT jboolean NATIVE(shift, jintArray from, jintArray to, jint mode) {
  jint *source = enter(env, from), *target = enter(env, to);
  for (int index = 1; index < 4; ++index) target[index] = source[index - 1] + 1;
  leave(env, from, source, JNI_ABORT);
  leave(env, to, target, mode);
  return source == target;
}

JNIEXPORT void NATIVE(answer, jintArray array, jint question, jint reply) {
  jint* elements = enter(env, array);
  // Both pair with the volatile accesses of the Java thread, or with these of another thread.
  while (__atomic_load_n(&elements[0], __ATOMIC_SEQ_CST) != question) sched_yield();
  __atomic_store_n(&elements[0], reply, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(&elements[0], __ATOMIC_SEQ_CST) == reply) sched_yield();
  leave(env, array, elements, 0);
}
