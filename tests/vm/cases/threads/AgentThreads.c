// Hands JVMTI's thread functions and raw monitors to Java. A result below zero is an error's number, negated.
#include <jvmti.h>
#include <stdint.h>

#define NATIVE(type, name, ...) \
  JNIEXPORT type JNICALL Java_AgentThreads_##name(UNUSED JNIEnv* env, UNUSED jclass klass, __VA_ARGS__)
#define UNUSED __attribute__((unused))

static jvmtiEnv* jvmti;

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, UNUSED char* options, UNUSED void* reserved) {
  const jvmtiCapabilities wanted = {.can_suspend = 1};
  if ((*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
  return (*jvmti)->AddCapabilities(jvmti, &wanted) == JVMTI_ERROR_NONE ? JNI_OK : JNI_ERR;
}

static jint result_of(jvmtiError error, jint value) {
  return error != JVMTI_ERROR_NONE ? -(jint)error : value;
}

NATIVE(jint, state, jobject thread) {
  jint state = 0;
  const jvmtiError error = (*jvmti)->GetThreadState(jvmti, thread, &state);
  return result_of(error, state);
}

NATIVE(jint, suspend, jobject thread) { return result_of((*jvmti)->SuspendThread(jvmti, thread), 0); }
NATIVE(jint, resume, jobject thread) { return result_of((*jvmti)->ResumeThread(jvmti, thread), 0); }

NATIVE(jint, suspendListed, jobject thread) {
  jvmtiError own = JVMTI_ERROR_NONE;
  const jvmtiError error = (*jvmti)->SuspendThreadList(jvmti, 1, &thread, &own);
  return result_of(error, (jint)own);
}

NATIVE(jint, frameCount, jobject thread) {
  jint count = 0;
  const jvmtiError error = (*jvmti)->GetFrameCount(jvmti, thread, &count);
  return result_of(error, count);
}

NATIVE(jint, trace, jobject thread, jint start, jint capacity) {
  jvmtiFrameInfo frames[4];
  jint count = 0;
  const jvmtiError error = (*jvmti)->GetStackTrace(jvmti, thread, start, capacity, frames, &count);
  return result_of(error, count);
}

NATIVE(jint, locate, jobject thread, jint depth) {
  jmethodID method = NULL;
  jlocation location = 0;
  const jvmtiError error = (*jvmti)->GetFrameLocation(jvmti, thread, depth, &method, &location);
  return result_of(error, location == -1);
}

// The frames of `thread` among all, or in a list after the caller.
NATIVE(jint, framesAmong, jobject thread, jboolean all, jint depth) {
  jthread listed[2] = {NULL, thread};
  jvmtiStackInfo* stacks = NULL;
  jint count = 2, frames = 0;
  (*jvmti)->GetCurrentThread(jvmti, listed);
  const jvmtiError error = all ? (*jvmti)->GetAllStackTraces(jvmti, depth, &stacks, &count)
                               : (*jvmti)->GetThreadListStackTraces(jvmti, count, listed, depth, &stacks);
  for (jint index = 0; error == JVMTI_ERROR_NONE && index < count; ++index) {
    if ((*env)->IsSameObject(env, stacks[index].thread, thread)) frames = stacks[index].frame_count;
  }
  (*jvmti)->Deallocate(jvmti, (unsigned char*)stacks);
  return result_of(error, frames);
}

static jrawMonitorID monitors[2];

NATIVE(jint, create, jint index) {
  return result_of((*jvmti)->CreateRawMonitor(jvmti, "test", &monitors[index]), 0);
}

NATIVE(jint, destroy, jint index) {
  return result_of((*jvmti)->DestroyRawMonitor(jvmti, monitors[index]), 0);
}
NATIVE(jint, enter, jint index) { return result_of((*jvmti)->RawMonitorEnter(jvmti, monitors[index]), 0); }
NATIVE(jint, exit, jint index) { return result_of((*jvmti)->RawMonitorExit(jvmti, monitors[index]), 0); }
NATIVE(jint, signal, jint index) { return result_of((*jvmti)->RawMonitorNotify(jvmti, monitors[index]), 0); }

NATIVE(jint, await, jint index, jlong milliseconds) {
  return result_of((*jvmti)->RawMonitorWait(jvmti, monitors[index], milliseconds), 0);
}

NATIVE(jint, enterOtherMemory, jint filling) {
  int64_t memory[64] = {filling};
  return result_of((*jvmti)->RawMonitorEnter(jvmti, (jrawMonitorID)memory), 0);
}
