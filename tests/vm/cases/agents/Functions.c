#include <pthread.h>

#include "agent.h"

static JavaVM* machine;
static jvmtiEnv* jvmti;

/* Each call is harmless, or has an argument that is wrong, so the answer shows whether the phase is right. */
static void try_everything(const char* phase) {
  const jvmtiCapabilities none = {0};
  jvmtiCapabilities potential;
  jvmtiPhase number = JVMTI_PHASE_DEAD;
  jlong time = 0;
  void* other = NULL;
  CALL(GetPhase, &number);
  printf("%s, phase %d: GetEnv %d\n", phase, (int)number,
         (*machine)->GetEnv(machine, &other, JVMTI_VERSION_1_2));
  SHOW(GetTime, &time);
  SHOW(GetCapabilities, &potential);
  SHOW(GetPotentialCapabilities, &potential);
  SHOW(AddCapabilities, &none);
  SHOW(RelinquishCapabilities, &none);
  SHOW(SetEventCallbacks, NULL, -1);
  SHOW(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_CLASS_LOAD, NULL);
  SHOW(GetSystemProperties, NULL, NULL);
  SHOW(GetSystemProperty, "absent", NULL);
  SHOW(SetSystemProperty, NULL, NULL);
  SHOW(AddToBootstrapClassLoaderSearch, NULL);
  SHOW(AddToSystemClassLoaderSearch, NULL);
  SHOW(GetExtensionFunctions, NULL, NULL);
  SHOW(GetExtensionEvents, NULL, NULL);
  SHOW(CreateRawMonitor, NULL, NULL);
  SHOW(DestroyRawMonitor, NULL);
  SHOW(RawMonitorEnter, NULL);
  SHOW(SetNativeMethodPrefixes, 0, NULL);
  SHOW(GetCurrentThread, NULL);
  SHOW(GetAllThreads, NULL, NULL);
  SHOW(GetThreadState, NULL, NULL);
  SHOW(GetFrameCount, NULL, NULL);
  SHOW(GetThreadLocalStorage, NULL, NULL);
  SHOW(GetLoadedClasses, NULL, NULL);
  SHOW(GetClassLoaderClasses, NULL, NULL, NULL);
  SHOW(GetNamedModule, NULL, NULL, NULL);
  SHOW(GetClassSignature, NULL, NULL, NULL);
  SHOW(IsModifiableClass, NULL, NULL);
  SHOW(GetFieldName, NULL, NULL, NULL, NULL, NULL);
  SHOW(GetMethodName, NULL, NULL, NULL, NULL);
  SHOW(GetObjectSize, NULL, NULL);
  SHOW(GetObjectHashCode, NULL, NULL);
  SHOW(RedefineClasses, -1, NULL);
  SHOW(RetransformClasses, 0, NULL);
  SHOW(SetBreakpoint, NULL, 0);
}

static void on_start(UNUSED jvmtiEnv* self, UNUSED JNIEnv* env) { try_everything("VMStart"); }
static void on_death(UNUSED jvmtiEnv* self, UNUSED JNIEnv* env) { try_everything("VMDeath"); }
JNIEXPORT void Agent_OnUnload(UNUSED JavaVM* vm) { try_everything("Agent_OnUnload"); }

static void try_properties(void) {
  const char* names[] = {"given",        "absent",       "java.class.path",      "java.home",
                         "java.vm.name", "java.vm.info", "jdk.module.addopens.0"};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    char* value = NULL;
    const jvmtiError read = TRY(GetSystemProperty, names[i], &value);
    printf("%s: %d %d\n", names[i], (int)read, (int)TRY(SetSystemProperty, names[i], i < 2 ? "2" : value));
  }
}

JNIEXPORT jint Agent_OnLoad(JavaVM* vm, UNUSED char* options, UNUSED void* reserved) {
  machine = vm;
  jvmti = new_environment(vm);
  const jint versions[] = {0x000000, 0x010000, 0x010200, 0x010300, 0x020000, 0x090000,
                           0x0a0000, 0x0b0100, 0x0d0000, 0x110000, 0x120000};
  for (size_t i = 0; i < sizeof versions / sizeof *versions; ++i) {
    void* other = NULL;
    printf("version %x: %d\n", versions[i],
           (*vm)->GetEnv(vm, &other, JVMTI_VERSION_INTERFACE_JVMTI | versions[i]));
  }
  const jvmtiCapabilities wanted = {.can_redefine_classes = 1,
                                    .can_retransform_classes = 1,
                                    .can_get_line_numbers = 1,
                                    .can_get_bytecodes = 1,
                                    .can_get_source_file_name = 1,
                                    .can_set_native_method_prefix = 1};
  const jvmtiEventCallbacks callbacks = {.VMStart = on_start, .VMDeath = on_death};
  CALL(AddCapabilities, &wanted);
  CALL(SetEventCallbacks, &callbacks, sizeof callbacks);
  CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_START, NULL);
  CALL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL);
  try_everything("Agent_OnLoad");
  try_properties();
  return JNI_OK;
}

static const char* or_dash(const char* text) { return text != NULL ? text : "-"; }

static void describe_method(jmethodID method) {
  char *name = NULL, *signature = NULL, *generic = NULL;
  jint modifiers = 0, locals = -9, arguments = -9, line_count = -9, byte_count = -9;
  jlocation start = -9, end = -9;
  jvmtiLineNumberEntry* lines = NULL;
  unsigned char* bytes = NULL;
  CALL(GetMethodName, method, &name, &signature, &generic);
  CALL(GetMethodModifiers, method, &modifiers);
  const jvmtiError errors[] = {
      TRY(GetMaxLocals, method, &locals),           TRY(GetArgumentsSize, method, &arguments),
      TRY(GetMethodLocation, method, &start, &end), TRY(GetLineNumberTable, method, &line_count, &lines),
      TRY(GetLineNumberTable, method, NULL, NULL),  TRY(GetBytecodes, method, &byte_count, &bytes)};
  printf("  %s%s %s %x: %d %d %ld-%ld %d %d, errors", name, signature, or_dash(generic), modifiers, locals,
         arguments, (long)start, (long)end, line_count, byte_count);
  for (size_t i = 0; i < sizeof errors / sizeof *errors; ++i) printf(" %d", (int)errors[i]);
  printf("\n");
}

static void describe_field(jclass type, jfieldID field) {
  char *name = NULL, *signature = NULL, *generic = NULL;
  jint modifiers = 0;
  CALL(GetFieldName, type, field, &name, &signature, &generic);
  CALL(GetFieldModifiers, type, field, &modifiers);
  enum { hotspot_has_signature = 0x800 }; /* No flag of a field in the class file. */
  printf("  %s %s %s %x\n", name, signature, or_dash(generic), modifiers & ~hotspot_has_signature);
}

static int by_name(const void* left, const void* right) {
  char *one = NULL, *other = NULL;
  CALL(GetMethodName, *(const jmethodID*)left, &one, NULL, NULL);
  CALL(GetMethodName, *(const jmethodID*)right, &other, NULL, NULL);
  return strcmp(one, other);
}

JNIEXPORT void Java_Functions_describe(UNUSED JNIEnv* env, UNUSED jclass self, jclass type) {
  char *signature = NULL, *generic = NULL, *file = NULL;
  jint status = 0, method_count = 0, field_count = 0, interface_count = 0;
  jboolean is_interface = JNI_FALSE, is_array = JNI_FALSE, is_modifiable = JNI_FALSE;
  jmethodID* methods = NULL;
  jfieldID* fields = NULL;
  jclass* interfaces = NULL;
  jobject loader = NULL;
  CALL(GetClassSignature, type, &signature, &generic);
  char* address = strstr(signature, "0x");
  if (address != NULL) strcpy(strstr(signature, "$$"), address[-1] == '.' ? "$." : "$+");
  CALL(GetClassStatus, type, &status);
  CALL(IsInterface, type, &is_interface);
  CALL(IsArrayClass, type, &is_array);
  CALL(IsModifiableClass, type, &is_modifiable);
  CALL(GetClassLoader, type, &loader);
  printf("%s %s: status %d, %d %d %d %d\n", signature, or_dash(generic), status, is_interface, is_array,
         is_modifiable, loader != NULL);
  SHOW(GetSourceFileName, type, &file);
  SHOW(GetSourceFileName, type, NULL);
  SHOW(GetClassMethods, type, &method_count, &methods);
  SHOW(GetClassMethods, type, NULL, &methods);
  SHOW(GetClassFields, type, &field_count, &fields);
  SHOW(GetImplementedInterfaces, type, &interface_count, &interfaces);
  if (method_count > 0) qsort(methods, (size_t)method_count, sizeof(jmethodID), by_name);
  for (jint i = 0; i < method_count; ++i) describe_method(methods[i]);
  for (jint i = 0; i < field_count; ++i) describe_field(type, fields[i]);
  for (jint i = 0; i < interface_count; ++i) printf("  is a %s\n", signature_of(jvmti, interfaces[i]));
}

static void misuse_fields(JNIEnv* env, jclass derived, jclass other) {
  jfieldID inherited = (*env)->GetFieldID(env, derived, "inherited", "Ljava/util/List;");
  jclass array = (*env)->FindClass(env, "[I");
  jstring text = (*env)->NewStringUTF(env, "text");
  jint number = 0;
  describe_field(derived, inherited);
  describe_field(derived, (*env)->GetStaticFieldID(env, derived, "SIDES", "I"));
  SHOW(GetFieldModifiers, other, inherited, &number);
  SHOW(GetFieldModifiers, derived, NULL, &number);
  SHOW(GetFieldModifiers, derived, inherited, NULL);
  SHOW(GetFieldModifiers, NULL, inherited, &number);
  SHOW(GetFieldModifiers, text, inherited, &number);
  SHOW(GetClassStatus, text, &number);
  SHOW(GetObjectHashCode, array, NULL);
}

static void show_module(const char* package) {
  jobject module = NULL;
  CALL(GetNamedModule, NULL, package, &module);
  printf("\"%s\" is in a named module: %d\n", package, module != NULL);
}

static void* call_unattached(UNUSED void* unused) {
  unsigned char* memory = NULL;
  jint number = 0;
  SHOW(Allocate, 1, &memory);
  SHOW(Deallocate, memory);
  SHOW(GetClassStatus, NULL, &number);
  SHOW(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_CLASS_LOAD, NULL);
  printf("DisposeEnvironment: %d\n", (int)(*jvmti)->DisposeEnvironment(jvmti));
  return NULL;
}

JNIEXPORT void Java_Functions_misuse(JNIEnv* env, UNUSED jclass self, jclass derived, jclass other,
                                     jobject loader) {
  misuse_fields(env, derived, other);
  jint count = 0;
  jclass* classes = NULL;
  int arrays = 0;
  CALL(GetClassLoaderClasses, loader, &count, &classes);
  for (jint i = 0; i < count; ++i) arrays += strcmp(signature_of(jvmti, classes[i]), "[[I") == 0;
  printf("the loader knows int[][]: %d\n", arrays);
  show_module("java/lang");
  show_module("java.lang");
  show_module("");
  jobject module = NULL;
  SHOW(GetNamedModule, derived, "java/lang", &module);

  jthread thread = NULL;
  CALL(GetCurrentThread, &thread);
  SHOW(SetEventNotificationMode, JVMTI_ENABLE, (jvmtiEvent)1, NULL);
  SHOW(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_LOAD, derived);
  SHOW(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, thread);
  SHOW(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
  SHOW(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_SINGLE_STEP, thread);
  SHOW(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_SINGLE_STEP, thread);

  SHOW(AddToBootstrapClassLoaderSearch, ".");
  SHOW(AddToBootstrapClassLoaderSearch, "absent.jar");
  SHOW(AddToBootstrapClassLoaderSearch, "empty.jar");
  SHOW(AddToSystemClassLoaderSearch, ".");
  SHOW(AddToSystemClassLoaderSearch, "empty.jar");

  unsigned char* memory = NULL;
  char* name = NULL;
  const jvmtiClassDefinition no_class = {NULL, 1, NULL}, no_bytes = {derived, 1, NULL};
  SHOW(RedefineClasses, 0, &no_class);
  SHOW(RedefineClasses, 1, &no_class);
  SHOW(RedefineClasses, 1, &no_bytes);
  SHOW(RetransformClasses, 1, &thread);
  SHOW(Allocate, -1, &memory);
  SHOW(Allocate, 0x7fffffffffffffffL, &memory);
  SHOW(GetErrorName, (jvmtiError)1, &name);

  pthread_t unattached;
  pthread_create(&unattached, NULL, call_unattached, NULL);
  pthread_join(unattached, NULL);
}
