// The native methods of Functions.java. Each passes its arguments through some of JNI's functions.
#include <jni.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NATIVE(result, name, ...) \
  JNIEXPORT result Java_Functions_##name(JNIEnv* env __VA_OPT__(, ) __VA_ARGS__)
#define JNI(function, ...) (*env)->function(env __VA_OPT__(, ) __VA_ARGS__)
#define STATIC __attribute__((unused)) jclass self

static jstring format(JNIEnv* env, const char* pattern, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  return JNI(NewStringUTF, text);
}

typedef struct {
  char text[128];
} Name;

static Name name_of(JNIEnv* env, jstring string) {
  Name name = {{0}};
  if (string != NULL) JNI(GetStringUTFRegion, string, 0, JNI(GetStringLength, string), name.text);
  return name;
}

static void collect(JNIEnv* env) {
  jclass system = JNI(FindClass, "java/lang/System");
  JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
}

static jboolean holds_lock(JNIEnv* env, jobject lock) {
  jclass thread = JNI(FindClass, "java/lang/Thread");
  return JNI(CallStaticBooleanMethod, thread,
             JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z"), lock);
}

NATIVE(jstring, echo, STATIC, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f, jdouble d,
       jstring l, jdouble d2, jdouble d3, jdouble d4, jdouble d5, jdouble d6, jdouble d7, jdouble d8,
       jfloat f2, jbyte b2, jobject l2) {
  collect(env);
  return format(env, "%d %d %d %d %d %ld %g %g %s %g %g %g %g %g %g %g %g %d %d", z, b, c, s, i, j, f, d,
                name_of(env, l).text, d2, d3, d4, d5, d6, d7, d8, f2, b2, l2 == NULL);
}

// These return more bits than their Java types have.
#define WIDE(name) \
  JNIEXPORT jint Java_Functions_##name(__attribute__((unused)) JNIEnv* env, STATIC, jint raw) { return raw; }
WIDE(wideBoolean)
WIDE(wideByte)
WIDE(wideChar)
WIDE(wideShort)

JNIEXPORT jfloat Java_Functions_half(__attribute__((unused)) JNIEnv* env, STATIC, jfloat x) { return x / 2; }
JNIEXPORT jint Java_Functions_00024_0540d_0524d_under_1score(void) { return 1; }
JNIEXPORT jint Java_Functions_00024_0540d_0524d__05024_00024__I(void) { return 2; }
JNIEXPORT jint Java_Functions_00024_0540d_0524d__05024_00024___3Ljava_lang_String_2J(void) { return 3; }

static jobject construct_from_list(JNIEnv* env, jclass klass, jmethodID constructor, ...) {
  va_list arguments;
  va_start(arguments, constructor);
  jobject object = JNI(NewObjectV, klass, constructor, arguments);
  va_end(arguments);
  return object;
}

NATIVE(jobject, construct, STATIC, jint form) {
  jclass base = JNI(FindClass, "Functions$Base");
  jmethodID constructor = JNI(GetMethodID, base, "<init>", "(ZBCSIJFDLjava/lang/Object;)V");
  jstring text = JNI(NewStringUTF, "text");
  if (form == 0) return JNI(NewObject, base, constructor, 2, -2, 65535, -3, -4, -5L, 6.5, 7.5, text);
  if (form == 1)
    return construct_from_list(env, base, constructor, 0, 127, 1, 2, 3, 1L << 40, -1.0, 0.0, NULL);
  const jvalue values[] = {{.z = 1}, {.b = -1}, {.c = 9}, {.s = -9},  {.i = 1},
                           {.j = 2}, {.f = 3},  {.d = 4}, {.l = text}};
  return JNI(NewObjectA, base, constructor, values);
}

NATIVE(void, doubleFields, STATIC, jobject base) {
  jclass klass = JNI(GetObjectClass, base);
#define DOUBLE(Type, name, descriptor)                                          \
  {                                                                             \
    jfieldID field = JNI(GetFieldID, klass, name, descriptor);                  \
    JNI(Set##Type##Field, base, field, 2 * JNI(Get##Type##Field, base, field)); \
  }
  DOUBLE(Boolean, "z", "Z")
  DOUBLE(Byte, "b", "B")
  DOUBLE(Char, "c", "C")
  DOUBLE(Short, "s", "S")
  DOUBLE(Int, "i", "I")
  DOUBLE(Long, "j", "J")
  DOUBLE(Float, "f", "F")
  DOUBLE(Double, "d", "D")
  jclass derived = JNI(FindClass, "Functions$Derived");
  jfieldID shared = JNI(GetStaticFieldID, derived, "shared", "J");
  JNI(SetStaticLongField, derived, shared, 2 * JNI(GetStaticLongField, derived, shared));
  jfieldID reference = JNI(GetFieldID, klass, "l", "Ljava/lang/Object;");
  JNI(SetObjectField, base, reference,
      format(env, "was null: %d", JNI(GetObjectField, base, reference) == NULL));
}

NATIVE(jobject, callString, STATIC, jobject receiver, jclass holder, jstring name, jboolean is_virtual) {
  jmethodID method = JNI(GetMethodID, holder, name_of(env, name).text, "()Ljava/lang/String;");
  return is_virtual ? JNI(CallObjectMethod, receiver, method)
                    : JNI(CallNonvirtualObjectMethod, receiver, holder, method);
}

NATIVE(jobject, allocate, STATIC, jclass klass) { return JNI(AllocObject, klass); }
NATIVE(jobject, module, STATIC, jclass klass) { return JNI(GetModule, klass); }
NATIVE(jclass, find, STATIC, jstring name) { return JNI(FindClass, name_of(env, name).text); }

NATIVE(jclass, define, STATIC, jstring name, jobject loader, jbyteArray array) {
  const Name text = name_of(env, name);
  jbyte* bytes = JNI(GetByteArrayElements, array, NULL);
  jclass klass = JNI(DefineClass, name != NULL ? text.text : NULL, loader, bytes, JNI(GetArrayLength, array));
  JNI(ReleaseByteArrayElements, array, bytes, JNI_ABORT);
  return klass;
}

NATIVE(jstring, describe, STATIC, jclass klass) {
  jclass object = JNI(FindClass, "java/lang/Object");
  return format(env, "%d %d %d %d %d", JNI(IsSameObject, JNI(GetSuperclass, klass), object),
                JNI(IsAssignableFrom, klass, object), JNI(IsAssignableFrom, object, klass),
                JNI(IsInstanceOf, klass, klass), JNI(IsInstanceOf, NULL, klass));
}

NATIVE(jobject, member, STATIC, jclass klass, jstring name_string, jstring descriptor_string,
       jboolean is_static) {
  const Name name = name_of(env, name_string), descriptor = name_of(env, descriptor_string);
  if (descriptor.text[0] == '(') {
    jmethodID method =
        (is_static ? (*env)->GetStaticMethodID : (*env)->GetMethodID)(env, klass, name.text, descriptor.text);
    return method != NULL ? JNI(ToReflectedMethod, klass, method, is_static) : NULL;
  }
  jfieldID field =
      (is_static ? (*env)->GetStaticFieldID : (*env)->GetFieldID)(env, klass, name.text, descriptor.text);
  return field != NULL ? JNI(ToReflectedField, klass, field, is_static) : NULL;
}

NATIVE(jobject, roundTrip, STATIC, jobject member) {
  if (JNI(IsInstanceOf, member, JNI(FindClass, "java/lang/reflect/Field"))) {
    return JNI(ToReflectedField, JNI(FindClass, "Functions$Base"), JNI(FromReflectedField, member),
               JNI_FALSE);
  }
  return JNI(ToReflectedMethod, JNI(FindClass, "java/lang/String"), JNI(FromReflectedMethod, member),
             JNI_FALSE);
}

NATIVE(jstring, encode, STATIC, jstring string) {
  char hex[64] = "";
  const char* bytes = JNI(GetStringUTFChars, string, NULL);
  for (size_t at = 0; bytes[at] != 0; ++at) snprintf(hex + 2 * at, 3, "%02x", (unsigned char)bytes[at]);
  JNI(ReleaseStringUTFChars, string, bytes);
  return format(env, "%s %d", hex, JNI(GetStringUTFLength, string));
}

NATIVE(jstring, region, STATIC, jstring string, jint start, jint count, jint form) {
  static jchar buffer[200000];
  if (form == 0) {
    JNI(GetStringRegion, string, start, count, buffer);
    if (JNI(ExceptionCheck)) return NULL;
  } else if (form == 1) {
    JNI(GetStringUTFRegion, string, start, count, (char*)buffer);
    return JNI(NewStringUTF, (char*)buffer);
  } else {
    const jchar* all = (form == 2 ? (*env)->GetStringChars : (*env)->GetStringCritical)(env, string, NULL);
    memcpy(buffer, all + start, count * sizeof(jchar));
    (form == 2 ? (*env)->ReleaseStringChars : (*env)->ReleaseStringCritical)(env, string, all);
  }
  return JNI(NewString, buffer, count);
}

NATIVE(jlongArray, widen, STATIC, jintArray values, jint start, jint count) {
  static jint narrow[600000];
  static jlong wide[600000];
  JNI(GetIntArrayRegion, values, start, count, narrow);
  if (JNI(ExceptionCheck)) return NULL;
  for (jint index = 0; index < count; ++index) wide[index] = narrow[index];
  jlongArray result = JNI(NewLongArray, count);
  JNI(SetLongArrayRegion, result, 0, count, wide);
  return result;
}

NATIVE(void, increment, STATIC, jdoubleArray array, jint mode) {
  const jsize length = JNI(GetArrayLength, array);
  jdouble* values = JNI(GetDoubleArrayElements, array, NULL);
  for (jsize index = 0; index < length; ++index) values[index] += 1;
  JNI(ReleaseDoubleArrayElements, array, values, mode);
  if (mode != JNI_COMMIT) return;
  for (jsize index = 0; index < length; ++index) values[index] += 1;
  JNI(ReleaseDoubleArrayElements, array, values, JNI_ABORT);
}

// When both are one array, the second half reads what the first half wrote.
NATIVE(void, reverseCritical, STATIC, jbyteArray from_array, jbyteArray to_array, jint mode) {
  const jsize length = JNI(GetArrayLength, from_array);
  jbyte* from = JNI(GetPrimitiveArrayCritical, from_array, NULL);
  jbyte* to = JNI(GetPrimitiveArrayCritical, to_array, NULL);
  for (jsize index = 0; index < length; ++index) to[index] = from[length - 1 - index];
  JNI(ReleasePrimitiveArrayCritical, to_array, to, mode);
  JNI(ReleasePrimitiveArrayCritical, from_array, from, 0);
}

NATIVE(jobjectArray, fill, STATIC, jclass component, jint length, jobject value, jint index, jobject other) {
  jobjectArray array = JNI(NewObjectArray, length, component, value);
  if (array == NULL) return NULL;
  JNI(SetObjectArrayElement, array, index, other);
  if (!JNI(ExceptionCheck)) JNI(SetObjectArrayElement, array, 0, JNI(GetObjectArrayElement, array, index));
  return array;
}

NATIVE(jstring, references, STATIC, jobject argument) {
  JNI(PushLocalFrame, 4);
  jobject global = JNI(NewGlobalRef, JNI(NewStringUTF, "global"));
  jweak dying = JNI(NewWeakGlobalRef, JNI(NewStringUTF, "dying"));
  jweak living = JNI(NewWeakGlobalRef, global);
  jobject kept = JNI(PopLocalFrame, JNI(NewStringUTF, "kept"));
  JNI(PopLocalFrame, NULL);  // One too many.
  JNI(EnsureLocalCapacity, 100);
  for (int round = 0; round < 1000; ++round) JNI(DeleteLocalRef, JNI(NewLocalRef, argument));
  collect(env);
  jstring result =
      format(env, "%s %s, cleared %d %d, types %d %d %d %d", name_of(env, kept).text,
             name_of(env, JNI(NewLocalRef, living)).text, JNI(IsSameObject, dying, NULL),
             JNI(NewLocalRef, dying) == NULL, JNI(GetObjectRefType, argument), JNI(GetObjectRefType, kept),
             JNI(GetObjectRefType, global), JNI(GetObjectRefType, living));
  JNI(DeleteGlobalRef, global);
  JNI(DeleteWeakGlobalRef, dying);
  JNI(DeleteWeakGlobalRef, living);
  return result;
}

NATIVE(void, survivePending, STATIC, jthrowable throwable) {
  jintArray array = JNI(NewIntArray, 3);
  jint* elements = JNI(GetIntArrayElements, array, NULL);
  JNI(MonitorEnter, array);
  JNI(Throw, throwable);
  JNI(PushLocalFrame, 1);
  JNI(ReleaseIntArrayElements, array, elements, 0);
  JNI(MonitorExit, array);
  JNI(PopLocalFrame, NULL);
  JNI(DeleteLocalRef, throwable);
}

NATIVE(void, throwNew, STATIC, jclass klass, jstring message) {
  const Name text = name_of(env, message);
  if (JNI(ThrowNew, klass, message != NULL ? text.text : NULL) != JNI_OK) abort();
}

NATIVE(jboolean, clearAfter, STATIC, jobject task) {
  JNI(CallVoidMethod, task, JNI(GetMethodID, JNI(GetObjectClass, task), "run", "()V"));
  const jboolean has_thrown = JNI(ExceptionOccurred) != NULL && JNI(ExceptionCheck);
  JNI(ExceptionClear);
  return has_thrown;
}

NATIVE(jstring, monitors, STATIC, jobject lock) {
  const jint entered = JNI(MonitorEnter, lock);
  const jboolean held = holds_lock(env, lock);
  const jint exited = JNI(MonitorExit, lock);
  const jint exited_again = JNI(MonitorExit, lock);
  const jboolean has_thrown = JNI(ExceptionCheck);
  JNI(ExceptionClear);
  return format(env, "%d %d %d %d %d", entered, held, exited, exited_again, has_thrown);
}

NATIVE(jboolean, holdsOwnLock, jobject self, jboolean fails) {
  const jboolean held = holds_lock(env, self);
  if (fails) JNI(ThrowNew, JNI(FindClass, "java/lang/Error"), "while locked");
  JNI(DeleteLocalRef, self);
  return held;
}

NATIVE(jboolean, holdsClassLock, jclass self) { return holds_lock(env, self); }

NATIVE(jint, recurse, jclass self, jint depth) {
  if (depth == 0) return 0;
  return 1 + JNI(CallStaticIntMethod, self, JNI(GetStaticMethodID, self, "recurse", "(I)I"), depth - 1);
}

static char buffer_memory[] = "abcde";
NATIVE(jobject, wrap, STATIC) { return JNI(NewDirectByteBuffer, buffer_memory, 5); }

NATIVE(jstring, inspect, STATIC, jobject buffer) {
  const char* address = JNI(GetDirectBufferAddress, buffer);
  return format(env, "%s/%ld", address != NULL ? address : "none", JNI(GetDirectBufferCapacity, buffer));
}

static jint answer(void) { return 42; }

static jint register_answer(JNIEnv* env, jclass klass, const char* name) {
  const JNINativeMethod method = {(char*)name, "()I", (void*)answer};
  return JNI(RegisterNatives, klass, &method, 1);
}

NATIVE(void, register, jclass self, jstring name, jboolean is_on) {
  if (is_on) {
    register_answer(env, self, name_of(env, name).text);
  } else {
    JNI(UnregisterNatives, self);
  }
}

// FindClass must use the loader of the class that asked for this library.
JNIEXPORT jint JNI_OnLoad(JavaVM* vm, __attribute__((unused)) void* reserved) {
  JNIEnv* env = NULL;
  if ((*vm)->GetEnv(vm, (void**)&env, JNI_VERSION_10) != JNI_OK) return JNI_ERR;
  jclass klass = JNI(FindClass, "Functions");
  return klass != NULL && register_answer(env, klass, "registered") == JNI_OK ? JNI(GetVersion) : JNI_ERR;
}
