// The agent and the native methods of RegisterPrefixed.java. Each environment stands for an agent.
#include <jvmti.h>

#define UNUSED __attribute__((unused))

static jvmtiEnv* last_environment;

static jvmtiEnv* new_environment(JavaVM* vm) {
  (*vm)->GetEnv(vm, (void**)&last_environment, JVMTI_VERSION_1_2);
  const jvmtiCapabilities wanted = {.can_set_native_method_prefix = 1};
  (*last_environment)->AddCapabilities(last_environment, &wanted);
  return last_environment;
}

JNIEXPORT jint Agent_OnLoad(JavaVM* vm, UNUSED char* options, UNUSED void* reserved) {
  jvmtiEnv *first = new_environment(vm), *second = new_environment(vm);
  char* prefixes[] = {"a_", "b_"};
  return (*second)->SetNativeMethodPrefix(second, "c_") != JVMTI_ERROR_NONE ||
         (*first)->SetNativeMethodPrefixes(first, 2, prefixes) != JVMTI_ERROR_NONE;
}

JNIEXPORT void Java_RegisterPrefixed_dropLastPrefix(void) {
  (*last_environment)->SetNativeMethodPrefix(last_environment, NULL);
}

static jint registered(void) { return 100; }

JNIEXPORT void Java_RegisterPrefixed_register(JNIEnv* env, UNUSED jclass self, jclass holder, jstring name,
                                              jboolean has_function) {
  const char* text = (*env)->GetStringUTFChars(env, name, NULL);
  const JNINativeMethod method = {(char*)text, "()I", has_function ? __extension__(void*) registered : NULL};
  (*env)->RegisterNatives(env, holder, &method, 1);
  (*env)->ReleaseStringUTFChars(env, name, text);
}

JNIEXPORT void Java_RegisterPrefixed_unregister(JNIEnv* env, UNUSED jclass self, jclass holder) {
  (*env)->UnregisterNatives(env, holder);
}

JNIEXPORT jint Java_Wrapped_once(void) { return 1; }
JNIEXPORT jint Java_Wrapped_thrice__(void) { return 2; }
JNIEXPORT jint Java_Wrapped_skipping(void) { return 3; }
JNIEXPORT jint Java_Wrapped_backwards(void) { return 4; }
JNIEXPORT jint Java_Wrapped_twice(void) { return 5; }
JNIEXPORT jint Java_Wrapped_unwrapped(void) { return 6; }
JNIEXPORT jint Java_Wrapped_both(void) { return 7; }
JNIEXPORT jint Java_Wrapped_a_1both(void) { return 8; }
JNIEXPORT jint Java_Wrapped_b_1a_1halfway(void) { return 9; }
