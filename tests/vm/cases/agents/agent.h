/* What the agents of this folder share. Their processes are short, so they seldom free what JVMTI allocates.
 */
#pragma once

#include <jvmti.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))

/* These use the variable `jvmti`. */
#define TRY(function, ...) (*jvmti)->function(jvmti, __VA_ARGS__)
#define CALL(function, ...) check(TRY(function, __VA_ARGS__), #function)
#define SHOW(function, ...) printf("%s(%s): %d\n", #function, #__VA_ARGS__, (int)TRY(function, __VA_ARGS__))

static inline void check(jvmtiError error, const char* call) {
  if (error == JVMTI_ERROR_NONE) return;
  fprintf(stderr, "%s: error %d\n", call, (int)error);
  _Exit(1);
}

/* Also makes what C prints keep its place among what Java prints. */
static inline jvmtiEnv* new_environment(JavaVM* vm) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  jvmtiEnv* jvmti = NULL;
  if ((*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_11) != JNI_OK) _Exit(1);
  return jvmti;
}

static inline const char* signature_of(jvmtiEnv* jvmti, jclass type) {
  char* signature = NULL;
  CALL(GetClassSignature, type, &signature, NULL);
  return signature;
}
