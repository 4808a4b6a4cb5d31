/* With a folder for its options, this agent also replaces each class that has a file there, as it loads. */
#include <malloc.h>

#include "agent.h"

static jvmtiEnv* jvmti;
static const char* folder;
static _Thread_local jint hits;

static void on_breakpoint(UNUSED jvmtiEnv* self, UNUSED JNIEnv* env, UNUSED jthread thread,
                          UNUSED jmethodID method, UNUSED jlocation location) {
  ++hits;
}

static void on_class_file(UNUSED jvmtiEnv* self, UNUSED JNIEnv* env, UNUSED jclass redefined,
                          UNUSED jobject loader, const char* name, UNUSED jobject domain, UNUSED jint size,
                          UNUSED const unsigned char* bytes, jint* new_size, unsigned char** new_bytes) {
  enum { most_bytes = 1 << 20 };
  char path[4096];
  snprintf(path, sizeof path, "%s/%s.class", folder, name != NULL ? name : "");
  FILE* file = fopen(path, "rb");
  if (file == NULL) return;
  CALL(Allocate, most_bytes, new_bytes);
  *new_size = (jint)fread(*new_bytes, 1, most_bytes, file);
  fclose(file);
}

JNIEXPORT jint Agent_OnLoad(JavaVM* vm, char* options, UNUSED void* reserved) {
  jvmti = new_environment(vm);
  folder = options;
  mallopt(M_PERTURB, 0xa5); /* So that the VM fails at once if it reads what it has freed. */
  const jvmtiCapabilities wanted = {.can_redefine_classes = 1,
                                    .can_retransform_classes = 1,
                                    .can_generate_breakpoint_events = 1,
                                    .can_get_line_numbers = 1,
                                    .can_get_bytecodes = 1,
                                    .can_generate_all_class_hook_events = folder != NULL,
                                    .can_generate_early_class_hook_events = folder != NULL};
  const jvmtiEventCallbacks callbacks = {.Breakpoint = on_breakpoint, .ClassFileLoadHook = on_class_file};
  CALL(AddCapabilities, &wanted);
  CALL(SetEventCallbacks, &callbacks, sizeof callbacks);
  CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_BREAKPOINT, NULL);
  if (folder != NULL) CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
  return JNI_OK;
}

#define NATIVE(name, ...) Java_Jvmti_##name(UNUSED JNIEnv* env, UNUSED jclass self, __VA_ARGS__)

JNIEXPORT jint NATIVE(redefine, jclass type, jbyteArray array) {
  jbyte* bytes = (*env)->GetByteArrayElements(env, array, NULL);
  const jvmtiClassDefinition definition = {type, (*env)->GetArrayLength(env, array), (unsigned char*)bytes};
  const jvmtiError error = TRY(RedefineClasses, 1, &definition);
  (*env)->ReleaseByteArrayElements(env, array, bytes, JNI_ABORT);
  return (jint)error;
}

JNIEXPORT jint NATIVE(retransform, jclass type) { return (jint)TRY(RetransformClasses, 1, &type); }

JNIEXPORT jclass NATIVE(defineInBootLoader, jbyteArray array) {
  return (*env)->DefineClass(env, NULL, NULL, (*env)->GetByteArrayElements(env, array, NULL),
                             (*env)->GetArrayLength(env, array));
}

JNIEXPORT jlong NATIVE(idOf, jobject method) { return (jlong)(*env)->FromReflectedMethod(env, method); }

static jvmtiFrameInfo frame_at(jint depth) {
  jvmtiFrameInfo frame;
  CALL(GetFrameLocation, NULL, depth, &frame.method, &frame.location);
  return frame;
}

JNIEXPORT jlong NATIVE(methodAt, jint depth) { return (jlong)frame_at(depth).method; }
JNIEXPORT jlong NATIVE(locationAt, jint depth) { return frame_at(depth).location; }

JNIEXPORT jstring NATIVE(nameOf, jlong method) {
  char* name = NULL;
  const jvmtiError error = TRY(GetMethodName, (jmethodID)method, &name, NULL, NULL);
  if (error == JVMTI_ERROR_INVALID_METHODID) return NULL;
  check(error, "GetMethodName");
  jstring result = (*env)->NewStringUTF(env, name);
  CALL(Deallocate, (unsigned char*)name);
  return result;
}

JNIEXPORT jintArray NATIVE(errorsFor, jlong id) {
  jmethodID method = (jmethodID)id;
  jclass holder = NULL;
  jint number = 0;
  jboolean truth = JNI_FALSE;
  jlocation location = 0;
  jvmtiLineNumberEntry* lines = NULL;
  unsigned char* bytes = NULL;
  const jvmtiError errors[] = {TRY(GetMethodName, method, NULL, NULL, NULL),
                               TRY(GetMethodDeclaringClass, method, &holder),
                               TRY(GetMethodModifiers, method, &number),
                               TRY(IsMethodNative, method, &truth),
                               TRY(IsMethodObsolete, method, &truth),
                               TRY(GetMaxLocals, method, &number),
                               TRY(GetArgumentsSize, method, &number),
                               TRY(GetMethodLocation, method, &location, &location),
                               TRY(GetLineNumberTable, method, &number, &lines),
                               TRY(GetBytecodes, method, &number, &bytes),
                               TRY(SetBreakpoint, method, -1),
                               TRY(ClearBreakpoint, method, 0)};
  const jsize count = sizeof errors / sizeof *errors;
  jintArray result = (*env)->NewIntArray(env, count);
  (*env)->SetIntArrayRegion(env, result, 0, count, (const jint*)errors);
  return result;
}

JNIEXPORT jboolean NATIVE(isObsolete, jlong method) {
  jboolean is_obsolete = JNI_FALSE;
  CALL(IsMethodObsolete, (jmethodID)method, &is_obsolete);
  return is_obsolete;
}

JNIEXPORT jbyteArray NATIVE(bytecodesOf, jlong method) {
  jint count = 0;
  unsigned char* bytes = NULL;
  CALL(GetBytecodes, (jmethodID)method, &count, &bytes);
  jbyteArray result = (*env)->NewByteArray(env, count);
  (*env)->SetByteArrayRegion(env, result, 0, count, (jbyte*)bytes);
  return result;
}

JNIEXPORT jint NATIVE(setBreakpoint, jlong method, jlong location) {
  return (jint)TRY(SetBreakpoint, (jmethodID)method, location);
}

JNIEXPORT jint NATIVE(clearBreakpoint, jlong method, jlong location) {
  return (jint)TRY(ClearBreakpoint, (jmethodID)method, location);
}

JNIEXPORT jint Java_Jvmti_takeHits(UNUSED JNIEnv* env, UNUSED jclass self) {
  const jint count = hits;
  hits = 0;
  return count;
}

JNIEXPORT jlong Java_Jvmti_allocatedByMalloc(UNUSED JNIEnv* env, UNUSED jclass self) {
  const struct mallinfo2 heap = mallinfo2();
  return (jlong)(heap.uordblks + heap.hblkhd);
}

/* For the class that RedefinitionChecks makes. */
JNIEXPORT jstring Java_Subject_run(JNIEnv* env, UNUSED jclass self) {
  return (*env)->NewStringUTF(env, "native");
}
