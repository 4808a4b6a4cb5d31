/* A JVMTI agent that prints what it is told. It is also the native half of Stepping and Inspection. */
#include <jvmti.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jvmtiEnv* jvmti;

/* The process is short, so nothing that JVMTI allocates is freed. */
static const char* name_of_error(jvmtiError error) {
  char* name = NULL;
  (*jvmti)->GetErrorName(jvmti, error, &name);
  return name;
}

static void check(jvmtiError error, const char* call) {
  if (error == JVMTI_ERROR_NONE) return;
  fprintf(stderr, "%s: %s\n", call, name_of_error(error));
  _Exit(1);
}

#define UNUSED __attribute__((unused))
#define TRY(function, ...) (*jvmti)->function(jvmti, __VA_ARGS__)
#define CALL(function, ...) check(TRY(function, __VA_ARGS__), #function)
#define SHOW(function, ...) printf("%s: %s\n", #function, name_of_error(TRY(function, __VA_ARGS__)))

static const char* name_of_class(jclass type) {
  char* signature = NULL;
  CALL(GetClassSignature, type, &signature, NULL);
  return signature;
}

static const char* name_of_holder(jmethodID method) {
  jclass holder = NULL;
  CALL(GetMethodDeclaringClass, method, &holder);
  return name_of_class(holder);
}

static const char* name_of_method(jmethodID method) {
  char* name = NULL;
  CALL(GetMethodName, method, &name, NULL, NULL);
  return name;
}

static void print_frames(const jvmtiFrameInfo* frames, jint count) {
  for (jint i = 0; i < count; ++i)
    printf(" %s@%ld", name_of_method(frames[i].method), (long)frames[i].location);
  printf("\n");
}

/* The JDK's own code is left out, because each VM runs some of that its own way. */
static void on_step(UNUSED jvmtiEnv* environment, UNUSED JNIEnv* env, UNUSED jthread thread, jmethodID method,
                    jlocation location) {
  const char* holder = name_of_holder(method);
  if (strcmp(holder, "LStepping;") == 0 || strcmp(holder, "Ljava/lang/Object;") == 0)
    printf("step %s %ld\n", name_of_method(method), (long)location);
}

static void on_breakpoint(UNUSED jvmtiEnv* environment, UNUSED JNIEnv* env, jthread thread, jmethodID method,
                          jlocation location) {
  jvmtiFrameInfo frames[8];
  jint count = 0;
  printf("breakpoint %s %ld in", name_of_method(method), (long)location);
  CALL(GetStackTrace, thread, 0, 8, frames, &count);
  print_frames(frames, count);
}

static void print_thread_event(const char* event, jthread thread) {
  jvmtiThreadInfo info;
  if (TRY(GetThreadInfo, thread, &info) == JVMTI_ERROR_NONE && strstr(info.name, "watched") != NULL)
    printf("%s %s %d %d\n", event, info.name, info.priority, info.is_daemon);
}

static void print_class_event(const char* event, jclass type) {
  if (strstr(name_of_class(type), "Watched") != NULL) printf("%s %s\n", event, name_of_class(type));
}

static void on_thread_start(UNUSED jvmtiEnv* environment, UNUSED JNIEnv* env, jthread thread) {
  print_thread_event("ThreadStart", thread);
}
static void on_thread_end(UNUSED jvmtiEnv* environment, UNUSED JNIEnv* env, jthread thread) {
  print_thread_event("ThreadEnd", thread);
}
static void on_load(UNUSED jvmtiEnv* environment, UNUSED JNIEnv* env, UNUSED jthread thread, jclass type) {
  print_class_event("ClassLoad", type);
}
static void on_prepare(UNUSED jvmtiEnv* environment, UNUSED JNIEnv* env, UNUSED jthread thread, jclass type) {
  print_class_event("ClassPrepare", type);
}
static void on_start(UNUSED jvmtiEnv* environment, UNUSED JNIEnv* env) { puts("VMStart"); }
static void on_init(UNUSED jvmtiEnv* environment, UNUSED JNIEnv* env, UNUSED jthread thread) {
  puts("VMInit");
}
static void on_death(UNUSED jvmtiEnv* environment, UNUSED JNIEnv* env) { puts("VMDeath"); }

JNIEXPORT jint Agent_OnLoad(JavaVM* vm, char* options, UNUSED void* reserved) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  if ((*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
  const jvmtiCapabilities wanted = {.can_generate_single_step_events = 1,
                                    .can_generate_breakpoint_events = 1,
                                    .can_get_line_numbers = 1,
                                    .can_get_source_file_name = 1,
                                    .can_suspend = 1};
  const jvmtiEventCallbacks callbacks = {.VMStart = on_start,
                                         .VMInit = on_init,
                                         .VMDeath = on_death,
                                         .ThreadStart = on_thread_start,
                                         .ThreadEnd = on_thread_end,
                                         .ClassLoad = on_load,
                                         .ClassPrepare = on_prepare,
                                         .SingleStep = on_step,
                                         .Breakpoint = on_breakpoint};
  CALL(AddCapabilities, &wanted);
  CALL(SetEventCallbacks, &callbacks, sizeof callbacks);
  const jvmtiEvent events[] = {JVMTI_EVENT_BREAKPOINT, JVMTI_EVENT_VM_START,     JVMTI_EVENT_VM_INIT,
                               JVMTI_EVENT_VM_DEATH,   JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END,
                               JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE};
  const size_t count = options != NULL ? sizeof events / sizeof *events : 1;
  for (size_t i = 0; i < count; ++i) CALL(SetEventNotificationMode, JVMTI_ENABLE, events[i], NULL);
  jint loaded = 0;
  jclass* classes = NULL;
  SHOW(GetLoadedClasses, &loaded, &classes);
  return JNI_OK;
}

JNIEXPORT jint Agent_OnAttach(JavaVM* vm, char* options, UNUSED void* reserved) {
  if ((*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_11) != JNI_OK) return JNI_ERR;
  const jvmtiCapabilities binding = {.can_generate_native_method_bind_events = 1};
  printf("attached with %s: %s %s %s\n", options, name_of_error(TRY(AddCapabilities, &binding)),
         name_of_error(TRY(GenerateEvents, JVMTI_EVENT_DYNAMIC_CODE_GENERATED)),
         name_of_error(TRY(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_METHOD_ENTRY, NULL)));
  return JNI_OK;
}

JNIEXPORT void Agent_OnUnload(UNUSED JavaVM* machine) { puts("Agent_OnUnload"); }

JNIEXPORT void Java_Stepping_step(UNUSED JNIEnv* env, UNUSED jclass klass, jboolean is_on) {
  static jboolean was_on = JNI_FALSE;
  if (is_on == was_on) return;
  was_on = is_on;
  jthread self = NULL;
  CALL(GetCurrentThread, &self);
  CALL(SetEventNotificationMode, is_on ? JVMTI_ENABLE : JVMTI_DISABLE, JVMTI_EVENT_SINGLE_STEP, self);
}

JNIEXPORT void Java_Stepping_setBreakpoint(JNIEnv* env, UNUSED jclass klass, jclass holder, jstring name,
                                           jboolean is_on) {
  jmethodID method =
      (*env)->GetStaticMethodID(env, holder, (*env)->GetStringUTFChars(env, name, NULL), "(I)I");
  jvmtiLineNumberEntry* lines = NULL;
  jint count = 0;
  CALL(GetLineNumberTable, method, &count, &lines);
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (is_on) {
      SHOW(SetBreakpoint, method, lines[1].start_location);
    } else {
      SHOW(ClearBreakpoint, method, lines[1].start_location);
    }
  }
  SHOW(SetBreakpoint, method, 1000);
}

static void describe_method(jmethodID method) {
  jint modifiers = 0, locals = 0, count = 0;
  jlocation start = 0, end = 0;
  jvmtiLineNumberEntry* lines = NULL;
  CALL(GetMethodModifiers, method, &modifiers);
  CALL(GetMaxLocals, method, &locals);
  CALL(GetMethodLocation, method, &start, &end);
  CALL(GetLineNumberTable, method, &count, &lines);
  printf("  run %d %d %ld-%ld", modifiers, locals, (long)start, (long)end);
  for (jint i = 0; i < count; ++i) printf(" %ld:%d", (long)lines[i].start_location, lines[i].line_number);
  printf("\n");
}

JNIEXPORT void Java_Inspection_describeClass(UNUSED JNIEnv* env, UNUSED jclass klass, jclass type) {
  char *signature = NULL, *generic = NULL, *file = NULL;
  jint status = 0, method_count = 0, field_count = 0, interface_count = 0;
  jmethodID* methods = NULL;
  jfieldID* fields = NULL;
  jclass* interfaces = NULL;
  CALL(GetClassSignature, type, &signature, &generic);
  CALL(GetClassStatus, type, &status);
  SHOW(GetSourceFileName, type, &file);
  CALL(GetClassMethods, type, &method_count, &methods);
  CALL(GetClassFields, type, &field_count, &fields);
  CALL(GetImplementedInterfaces, type, &interface_count, &interfaces);
  printf("%s %s %s %d %d %d %d\n", signature, generic != NULL ? generic : "-", file != NULL ? file : "-",
         status, method_count, field_count, interface_count);
  for (jint i = 0; i < method_count; ++i) {
    if (strcmp(name_of_method(methods[i]), "run") == 0) describe_method(methods[i]);
  }
  SHOW(GetClassStatus, NULL, &status);
  SHOW(GetClassStatus, type, NULL);
}

JNIEXPORT void Java_Inspection_describeThread(UNUSED JNIEnv* env, UNUSED jclass klass, jthread thread) {
  jvmtiFrameInfo frames[16];
  jvmtiStackInfo* stack = NULL;
  jint state = 0, count = 0;
  CALL(GetThreadState, thread, &state);
  printf("state %x\n", state);
  SHOW(GetFrameCount, thread, &count);
  if ((state & JVMTI_THREAD_STATE_ALIVE) == 0) return;
  printf("%d frames\n", count);
  SHOW(GetStackTrace, thread, 99, 16, frames, &count);
  CALL(GetStackTrace, thread, -3, 2, frames, &count);
  print_frames(frames, count);
  CALL(GetThreadListStackTraces, 1, &thread, 6, &stack);
  print_frames(stack->frame_buffer, stack->frame_count);
}

JNIEXPORT void Java_Inspection_suspend(UNUSED JNIEnv* env, UNUSED jclass klass, jthread thread,
                                       jboolean is_on) {
  if (is_on) {
    jint state = 0;
    SHOW(SuspendThread, thread);
    CALL(GetThreadState, thread, &state);
    printf("state %x\n", state);
  } else {
    /* The thread may end at once, and print that. */
    flockfile(stdout);
    SHOW(ResumeThread, thread);
    funlockfile(stdout);
  }
}

JNIEXPORT void Java_Inspection_useRawMonitor(UNUSED JNIEnv* env, UNUSED jclass klass) {
  jrawMonitorID monitor = NULL;
  CALL(CreateRawMonitor, "test", &monitor);
  CALL(RawMonitorEnter, monitor);
  CALL(RawMonitorEnter, monitor);
  SHOW(RawMonitorWait, monitor, 1);
  for (int attempt = 0; attempt < 3; ++attempt) SHOW(RawMonitorExit, monitor);
  SHOW(RawMonitorNotify, monitor);
  SHOW(DestroyRawMonitor, monitor);
}
