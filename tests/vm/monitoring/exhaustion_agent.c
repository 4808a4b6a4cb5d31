// Prints each ResourceExhausted event.
#include <jvmti.h>
#include <stdio.h>

static void JNICALL exhausted(jvmtiEnv* jvmti, JNIEnv* jni, jint flags, const void* reserved,
                              const char* text) {
  (void)jvmti, (void)jni, (void)reserved;
  printf("exhausted %d %s\n", flags, text);
  fflush(stdout);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* reserved) {
  (void)options, (void)reserved;
  jvmtiEnv* jvmti = NULL;
  const jvmtiEventCallbacks callbacks = {.ResourceExhausted = exhausted};
  return (*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_1_2) ||
         (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) ||
         (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_RESOURCE_EXHAUSTED, NULL);
}
