// The native methods of PinnedArrays.java. Sections outlast the calls, so that Java can act within them.
#include <jni.h>

#define UNUSED __attribute__((unused))

JNIEXPORT jlong* Java_PinnedArrays_enter(JNIEnv* env, UNUSED jclass self, jlongArray array) {
  return (*env)->GetPrimitiveArrayCritical(env, array, NULL);
}

JNIEXPORT void Java_PinnedArrays_leave(JNIEnv* env, UNUSED jclass self, jlongArray array, jlong* elements,
                                       jint mode) {
  (*env)->ReleasePrimitiveArrayCritical(env, array, elements, mode);
}

JNIEXPORT jlong Java_PinnedArrays_increment(UNUSED JNIEnv* env, UNUSED jclass self, jlong* elements,
                                            jint index) {
  return ++elements[index];
}

JNIEXPORT void Java_PinnedArrays_commitRunAndWrite(JNIEnv* env, jclass self, jlongArray array) {
  jmethodID collect = (*env)->GetStaticMethodID(env, self, "collect", "()V");
  jlong* elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
  elements[0] = 1;
  (*env)->ReleasePrimitiveArrayCritical(env, array, elements, JNI_COMMIT);
  (*env)->CallStaticVoidMethod(env, self, collect);
  elements[1] = 2;
  (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT void Java_PinnedArrays_commitMany(JNIEnv* env, UNUSED jclass self, jint count, jint length) {
  for (jint made = 0; made < count; ++made) {
    jlongArray array = (*env)->NewLongArray(env, length);
    if (array == NULL) return;
    void* elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, JNI_COMMIT);
    (*env)->DeleteLocalRef(env, array);
  }
}
