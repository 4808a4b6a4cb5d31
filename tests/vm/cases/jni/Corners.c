// The native methods of Corners.java. Most only pass their arguments to one function of JNI.
#include <jni.h>
#include <sched.h>

#define UNUSED __attribute__((unused))
#define NATIVE(name, ...) Java_Corners_##name(JNIEnv* env, UNUSED jclass self, __VA_ARGS__)

// These copies are never released.
static const char* text_of(JNIEnv* env, jstring string) {
  return string != NULL ? (*env)->GetStringUTFChars(env, string, NULL) : NULL;
}

JNIEXPORT jclass NATIVE(find, jstring name) { return (*env)->FindClass(env, text_of(env, name)); }

JNIEXPORT jclass NATIVE(define, jstring name, jobject loader, jbyteArray bytes, jint length) {
  const jbyte* content = (*env)->GetByteArrayElements(env, bytes, NULL);
  return (*env)->DefineClass(env, text_of(env, name), loader, content, length);
}

JNIEXPORT jobject NATIVE(method, jclass holder, jstring name, jstring descriptor, jboolean is_static) {
  jmethodID id = (is_static ? (*env)->GetStaticMethodID : (*env)->GetMethodID)(
      env, holder, text_of(env, name), text_of(env, descriptor));
  return id != NULL ? (*env)->ToReflectedMethod(env, holder, id, is_static) : NULL;
}

JNIEXPORT jobject NATIVE(field, jclass holder, jstring name, jstring descriptor, jboolean is_static) {
  jfieldID id = (is_static ? (*env)->GetStaticFieldID : (*env)->GetFieldID)(env, holder, text_of(env, name),
                                                                            text_of(env, descriptor));
  return id != NULL ? (*env)->ToReflectedField(env, holder, id, is_static) : NULL;
}

JNIEXPORT jobject NATIVE(call, jobject receiver, jclass holder, jstring name, jstring descriptor,
                         jboolean is_virtual) {
  jmethodID id = (*env)->GetMethodID(env, holder, text_of(env, name), text_of(env, descriptor));
  if (id == NULL) return NULL;
  return is_virtual ? (*env)->CallObjectMethod(env, receiver, id, NULL)
                    : (*env)->CallNonvirtualObjectMethod(env, receiver, holder, id, NULL);
}

JNIEXPORT jobject NATIVE(allocate, jclass klass) { return (*env)->AllocObject(env, klass); }

JNIEXPORT jobject NATIVE(construct, jclass klass, jclass holder) {
  return (*env)->NewObject(env, klass, (*env)->GetMethodID(env, holder, "<init>", "()V"));
}

JNIEXPORT jobject NATIVE(passBoolean, jint raw, jboolean in_array) {
  jmethodID id = (*env)->GetStaticMethodID(env, self, "describe", "(Z)Ljava/lang/String;");
  const jvalue argument = {.i = raw};
  return in_array ? (*env)->CallStaticObjectMethodA(env, self, id, &argument)
                  : (*env)->CallStaticObjectMethod(env, self, id, raw);
}

JNIEXPORT jint NATIVE(storeBoolean, jint raw) {
  jfieldID id = (*env)->GetStaticFieldID(env, self, "flag", "Z");
  (*env)->SetStaticBooleanField(env, self, id, (jboolean)raw);
  return (*env)->GetStaticBooleanField(env, self, id);
}

JNIEXPORT void NATIVE(throwNew, jclass klass, jstring message, jintArray status) {
  const jint result = (*env)->ThrowNew(env, klass, text_of(env, message));
  jthrowable thrown = (*env)->ExceptionOccurred(env);
  (*env)->ExceptionClear(env);
  (*env)->SetIntArrayRegion(env, status, 0, 1, &result);
  (*env)->Throw(env, thrown);
}

JNIEXPORT jstring NATIVE(decode, jbyteArray bytes) {
  return (*env)->NewStringUTF(env, (const char*)(*env)->GetByteArrayElements(env, bytes, NULL));
}

JNIEXPORT jstring NATIVE(newString, jint length) { return (*env)->NewString(env, NULL, length); }

JNIEXPORT jint NATIVE(lengths, jstring string) {
  return 100 * (*env)->GetStringLength(env, string) + (*env)->GetStringUTFLength(env, string);
}

JNIEXPORT jint NATIVE(encodeRegion, jstring string, jint start, jint count) {
  char buffer[16] = "untouched";
  (*env)->GetStringUTFRegion(env, string, start, count, buffer);
  return buffer[0];
}

JNIEXPORT void NATIVE(copyNothing, jintArray array, jint start, jint count) {
  (*env)->SetIntArrayRegion(env, array, start, count, NULL);
}

JNIEXPORT jboolean NATIVE(changeElements, jintArray array, jint mode) {
  jboolean is_copy = 2;
  jint* elements = (*env)->GetIntArrayElements(env, array, &is_copy);
  if ((*env)->GetArrayLength(env, array) != 0) elements[0] = 7;
  (*env)->ReleaseIntArrayElements(env, array, elements, mode);
  return is_copy;
}

JNIEXPORT jobject NATIVE(newArray, jclass component, jint length) {
  return (*env)->NewObjectArray(env, length, component, NULL);
}

JNIEXPORT jobject NATIVE(wrap, jlong address, jlong capacity) {
  return (*env)->NewDirectByteBuffer(env, (void*)address, capacity);
}

JNIEXPORT jlong NATIVE(capacity, jobject buffer) { return (*env)->GetDirectBufferCapacity(env, buffer); }

JNIEXPORT jobject NATIVE(module, jobject klass) { return (*env)->GetModule(env, klass); }

JNIEXPORT jboolean NATIVE(isAssignable, jclass from, jclass to) {
  return (*env)->IsAssignableFrom(env, from, to);
}

JNIEXPORT jint NATIVE(enter, jobject object) { return (*env)->MonitorEnter(env, object); }

JNIEXPORT jint NATIVE(exit, jobject object) { return (*env)->MonitorExit(env, object); }

JNIEXPORT void Java_Corners_deleteReceiver(JNIEnv* env, jobject self, jobject task) {
  (*env)->DeleteLocalRef(env, self);
  (*env)->CallVoidMethod(env, task,
                         (*env)->GetMethodID(env, (*env)->GetObjectClass(env, task), "run", "()V"));
}

JNIEXPORT void NATIVE(awaitException, jboolean by_check) {
  (*env)->SetStaticBooleanField(env, self, (*env)->GetStaticFieldID(env, self, "flag", "Z"), JNI_TRUE);
  while (by_check ? !(*env)->ExceptionCheck(env) : (*env)->ExceptionOccurred(env) == NULL) sched_yield();
}

// A reference is the address of its slot, so a table that leaks keeps giving new ones.
JNIEXPORT jint NATIVE(countSlots, jobject object, jint batch, jboolean in_frame) {
  enum { rounds = 200, most = 20000 };
  static jobject seen[most], held[most];
  jint count = 0;
  for (int round = 0; round < rounds && count + batch <= most; ++round) {
    for (jint index = 0; index < batch; ++index) {
      held[index] = (*env)->NewLocalRef(env, object);
      jint known = 0;
      while (known < count && seen[known] != held[index]) ++known;
      if (known == count) seen[count++] = held[index];
    }
    if (in_frame) (*env)->PushLocalFrame(env, 1);
    for (jint index = 0; index < batch; ++index) (*env)->DeleteLocalRef(env, held[index]);
    if (!in_frame) (*env)->PushLocalFrame(env, 1);
    (*env)->PopLocalFrame(env, NULL);
  }
  return count;
}

// Fills nested frames with references, collects, and counts those that are still right.
JNIEXPORT jint NATIVE(survivors, jobjectArray objects, jobject collect) {
  enum { most = 5000, per_frame = 700 };
  static jobject held[most];
  const jint count = (*env)->GetArrayLength(env, objects);
  jmethodID run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, collect), "run", "()V");
  for (jint index = 0; index < count; ++index) {
    if (index % per_frame == 0) (*env)->PushLocalFrame(env, per_frame + 1);
    held[index] = (*env)->GetObjectArrayElement(env, objects, index);
  }
  (*env)->CallVoidMethod(env, collect, run);
  jint right = 0;
  for (jint index = count; index-- > 0;) {
    jobject wanted = (*env)->GetObjectArrayElement(env, objects, index);
    right += (*env)->IsSameObject(env, held[index], wanted) &&
             (*env)->GetObjectRefType(env, held[index]) == JNILocalRefType;
    (*env)->DeleteLocalRef(env, wanted);
    if (index % per_frame == 0) (*env)->PopLocalFrame(env, NULL);
  }
  return right;
}
