#define _GNU_SOURCE
#include <sys/resource.h>
#include <unistd.h>

#include "agent.h"

/* A and C can retransform. D starts early, and E has the rest of the events. */
enum { a, b, c, d, e, environment_count };
static jvmtiEnv* environments[environment_count];
static jvmtiEnv* doomed;
static jmethodID inner;

static char letter_of(const jvmtiEnv* jvmti) {
  int index = 0;
  while (environments[index] != jvmti) ++index;
  return (char)('A' + index);
}

/* Puts the environment's letter in place of the first dash of the marks. */
static void on_class_file(jvmtiEnv* jvmti, JNIEnv* env, jclass redefined, jobject loader, const char* name,
                          UNUSED jobject domain, jint size, const unsigned char* bytes, jint* new_size,
                          unsigned char** new_bytes) {
  if (name == NULL || strcmp(name, "Events$Watched") != 0) return;
  CALL(Allocate, size, new_bytes);
  memcpy(*new_bytes, bytes, (size_t)size);
  *new_size = size;
  char* marks = memmem(*new_bytes, (size_t)size, "marks: ", 7);
  printf("%c sees %.12s, redefining %d, loader %d\n", letter_of(jvmti), marks, redefined != NULL,
         !(*env)->IsSameObject(env, loader, NULL));
  *strchr(marks, '-') = letter_of(jvmti);
  (*env)->DeleteLocalRef(env, loader);
}

static void on_prepare(jvmtiEnv* jvmti, JNIEnv* env, UNUSED jthread thread, jclass type) {
  const char* signature = signature_of(jvmti, type);
  if (jvmti == environments[a] && strcmp(signature, "LEvents$Contended;") == 0) {
    jclass events = (*env)->FindClass(env, "Events");
    (*env)->CallStaticVoidMethod(env, events,
                                 (*env)->GetStaticMethodID(env, events, "raceForContended", "()V"));
  }
  if (strstr(signature, "$Watched") == NULL) return;
  printf("%c: prepared %s\n", letter_of(jvmti), signature);
  (*env)->DeleteLocalRef(env, type);
  if (doomed != NULL) check((*doomed)->DisposeEnvironment(doomed), "DisposeEnvironment");
  doomed = NULL;
}

static void on_start(jvmtiEnv* jvmti, UNUSED JNIEnv* env) {
  jvmtiPhase own = JVMTI_PHASE_DEAD, other = JVMTI_PHASE_DEAD;
  CALL(GetPhase, &own);
  (*environments[a])->GetPhase(environments[a], &other);
  printf("%c: VMStart in phase %d, A is in %d\n", letter_of(jvmti), (int)own, (int)other);
}

static void on_early_class_file(jvmtiEnv* jvmti, JNIEnv* env, UNUSED jclass redefined, UNUSED jobject loader,
                                const char* name, UNUSED jobject domain, UNUSED jint size,
                                UNUSED const unsigned char* bytes, UNUSED jint* new_size,
                                UNUSED unsigned char** new_bytes) {
  if (name == NULL || (strcmp(name, "java/lang/Object") != 0 && strcmp(name, "java/util/HashMap") != 0))
    return;
  jvmtiPhase phase = JVMTI_PHASE_DEAD;
  CALL(GetPhase, &phase);
  printf("%c: file of %s in phase %d, JNI %d\n", letter_of(jvmti), name, (int)phase, env != NULL);
}

static void on_early_prepare(jvmtiEnv* jvmti, UNUSED JNIEnv* env, UNUSED jthread thread, jclass type) {
  if (strcmp(signature_of(jvmti, type), "Ljava/util/HashMap;") == 0)
    printf("%c: prepared HashMap\n", letter_of(jvmti));
}

/* Events nest. */
static void on_breakpoint(jvmtiEnv* jvmti, JNIEnv* env, UNUSED jthread thread, jmethodID method,
                          UNUSED jlocation location) {
  jclass holder = NULL;
  CALL(GetMethodDeclaringClass, method, &holder);
  printf("breakpoint in %s\n", method == inner ? "inner" : "outer");
  if (method != inner) (*env)->CallStaticVoidMethod(env, holder, inner);
}

static void on_exhausted(UNUSED jvmtiEnv* jvmti, UNUSED JNIEnv* env, jint flags, UNUSED const void* reserved,
                         const char* description) {
  printf("exhausted %d: %s\n", flags, description);
}

static void set_up(JavaVM* vm, int index, jvmtiCapabilities wanted, jvmtiEventCallbacks callbacks) {
  jvmtiEnv* jvmti = environments[index] = new_environment(vm);
  CALL(AddCapabilities, &wanted);
  CALL(SetEventCallbacks, &callbacks, sizeof callbacks);
  const jvmtiEvent events[] = {JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, JVMTI_EVENT_CLASS_PREPARE,
                               JVMTI_EVENT_VM_START, JVMTI_EVENT_RESOURCE_EXHAUSTED};
  for (size_t i = 0; i < sizeof events / sizeof *events; ++i)
    CALL(SetEventNotificationMode, JVMTI_ENABLE, events[i], NULL);
}

JNIEXPORT jint Agent_OnLoad(JavaVM* vm, UNUSED char* options, UNUSED void* reserved) {
  const jvmtiCapabilities retransforms = {.can_retransform_classes = 1};
  const jvmtiEventCallbacks marking = {.ClassFileLoadHook = on_class_file, .ClassPrepare = on_prepare};
  const jvmtiEventCallbacks early = {
      .VMStart = on_start, .ClassFileLoadHook = on_early_class_file, .ClassPrepare = on_early_prepare};
  jvmtiEventCallbacks rest = early;
  rest.Breakpoint = on_breakpoint;
  rest.ResourceExhausted = on_exhausted;
  set_up(vm, a, retransforms, marking);
  set_up(vm, b, (jvmtiCapabilities){0}, marking);
  set_up(vm, c, retransforms, marking);
  set_up(vm, d,
         (jvmtiCapabilities){.can_generate_early_vmstart = 1,
                             .can_generate_early_class_hook_events = 1,
                             .can_generate_all_class_hook_events = 1},
         early);
  set_up(vm, e,
         (jvmtiCapabilities){.can_generate_breakpoint_events = 1,
                             .can_generate_resource_exhaustion_threads_events = 1},
         rest);

  /* Whether an environment takes part in retransformations is settled by now. */
  jvmtiEnv* jvmti = environments[b];
  SHOW(AddCapabilities, &retransforms);
  jvmti = environments[c];
  SHOW(RelinquishCapabilities, &retransforms);
  return JNI_OK;
}

JNIEXPORT void Java_Events_retransform(UNUSED JNIEnv* env, UNUSED jclass self, jclass type) {
  jvmtiEnv* jvmti = environments[a];
  CALL(RetransformClasses, 1, &type);
}

JNIEXPORT void Java_Events_watchOnlyThisThread(UNUSED JNIEnv* env, UNUSED jclass self) {
  jvmtiEnv* jvmti = environments[b];
  jthread thread = NULL;
  CALL(GetCurrentThread, &thread);
  CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, thread);
  CALL(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_CLASS_PREPARE, NULL);
}

JNIEXPORT void Java_Events_disposeDuringNextEvent(UNUSED JNIEnv* env, UNUSED jclass self) {
  doomed = environments[c];
}

JNIEXPORT void Java_Events_breakIn(JNIEnv* env, UNUSED jclass self, jclass type) {
  jvmtiEnv* jvmti = environments[e];
  inner = (*env)->GetStaticMethodID(env, type, "inner", "()V");
  CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_BREAKPOINT, NULL);
  CALL(SetBreakpoint, inner, 0);
  CALL(SetBreakpoint, (*env)->GetStaticMethodID(env, type, "outer", "()V"), 0);
}

JNIEXPORT jint Java_Events_kernelThread(UNUSED JNIEnv* env, UNUSED jclass self) { return gettid(); }

JNIEXPORT void Java_Events_limitAddressSpace(UNUSED JNIEnv* env, UNUSED jclass self, jlong bytes_left) {
  char sizes[128] = "";
  FILE* file = fopen("/proc/self/statm", "r");
  if (file == NULL || fgets(sizes, sizeof sizes, file) == NULL) _Exit(1);
  fclose(file);
  const rlim_t most = (rlim_t)(strtol(sizes, NULL, 10) * getpagesize() + bytes_left);
  if (setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) != 0) _Exit(1);
}
