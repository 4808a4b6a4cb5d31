// The native methods of Signatures.java. Each argument has a weight of its own in the result.
#include <jni.h>

#define NATIVE(name, ...) \
  Java_Signatures_##name(JNIEnv* env, __attribute__((unused)) jobject self, __VA_ARGS__)

static jlong length_of(JNIEnv* env, jarray array) {
  return array != NULL ? (*env)->GetArrayLength(env, array) : -1;
}

JNIEXPORT jint Java_Signatures_typeOfClass(JNIEnv* env, jclass self) {
  const jint type = (*env)->GetObjectRefType(env, self);
  (*env)->DeleteLocalRef(env, self);
  return type;
}

JNIEXPORT jobject Java_Signatures_one(__attribute__((unused)) JNIEnv* env, jobject self, jobject first) {
  return first != NULL ? first : self;
}

JNIEXPORT jlong NATIVE(four, jarray first, jint second, jlong third, jarray fourth) {
  return length_of(env, first) + 3L * second + 5 * third + 7 * length_of(env, fourth);
}

JNIEXPORT jlong NATIVE(five, jint first, jarray second, jlong third, jint fourth, jarray fifth) {
  return first + 3 * length_of(env, second) + 5 * third + 7L * fourth + 11 * length_of(env, fifth);
}

JNIEXPORT jdouble NATIVE(twoAndTwo, jfloat first, jarray second, jdouble third, jint fourth) {
  return first + 3 * (jdouble)length_of(env, second) + 5 * third + 7 * fourth;
}

JNIEXPORT jdouble NATIVE(threeReals, jdouble first, jfloat second, jdouble third) {
  (void)env;
  return first + 3 * second + 5 * third;
}

JNIEXPORT jlong NATIVE(locked, jint first, jarray second) { return first + 3 * length_of(env, second); }

// The first reference is made two frames deep, and outlives both.
JNIEXPORT jobject NATIVE(throughEmptyFrames, jobject first) {
  (*env)->PushLocalFrame(env, 1);
  (*env)->PushLocalFrame(env, 1);
  jobject inner = (*env)->PopLocalFrame(env, (*env)->NewLocalRef(env, first));
  (*env)->PushLocalFrame(env, 1);
  (*env)->NewStringUTF(env, "dropped");
  (*env)->PopLocalFrame(env, NULL);
  return (*env)->PopLocalFrame(env, inner);
}
