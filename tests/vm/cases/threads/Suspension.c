#include <jni.h>

JNIEXPORT void JNICALL Java_Suspension_enterThroughJni(JNIEnv* env, jclass klass, jobject lock) {
  (void)klass;
  (*env)->MonitorEnter(env, lock);
  (*env)->MonitorExit(env, lock);
}

JNIEXPORT void JNICALL Java_Suspension_enterNativeMethod(JNIEnv* env, jobject self) {
  (void)env;
  (void)self;
}
