// Makes objects in the ways that only JNI can.
#include <jni.h>

JNIEXPORT jobject JNICALL Java_Finalizable_allocate(JNIEnv* env, jclass self, jclass type) {
  (void)self;
  return (*env)->AllocObject(env, type);
}

JNIEXPORT jobject JNICALL Java_Finalizable_construct(JNIEnv* env, jclass self, jclass type, jclass holder,
                                                     jobject object) {
  (void)self;
  jmethodID constructor = (*env)->GetMethodID(env, holder, "<init>", "()V");
  if (object == NULL) return (*env)->NewObject(env, type, constructor);
  (*env)->CallNonvirtualVoidMethod(env, object, holder, constructor);
  return object;
}
