#include "agent.h"

static jint print_options(const char* function, const char* options) {
  printf(options != NULL ? "%s: \"%s\"\n" : "%s: null\n", function, options);
  fflush(stdout);
  return JNI_OK;
}

JNIEXPORT jint Agent_OnLoad(UNUSED JavaVM* vm, char* options, UNUSED void* reserved) {
  return print_options("Agent_OnLoad", options);
}

JNIEXPORT jint Agent_OnAttach(UNUSED JavaVM* vm, char* options, UNUSED void* reserved) {
  return print_options("Agent_OnAttach", options);
}

JNIEXPORT void Agent_OnUnload(UNUSED JavaVM* vm) { puts("Agent_OnUnload"); }

JNIEXPORT jint Agent_OnLoad_linked(UNUSED JavaVM* vm, char* options, UNUSED void* reserved) {
  return print_options("Agent_OnLoad_linked", options);
}

JNIEXPORT void Agent_OnUnload_linked(UNUSED JavaVM* vm) { puts("Agent_OnUnload_linked"); }
