#include <jni.h>
#include <sys/mman.h>

JNIEXPORT jboolean Java_LockedMemory_lockPage(JNIEnv* env, jclass klass, jarray array) {
  (void)klass;
  const jsize length = (*env)->GetArrayLength(env, array);
  char* elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
  const int result = mlock(elements + length / 2, 1);
  (*env)->ReleasePrimitiveArrayCritical(env, array, elements, JNI_ABORT);
  return result == 0;
}

JNIEXPORT void Java_LockedMemory_tryToLockAll(void) { mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT); }
