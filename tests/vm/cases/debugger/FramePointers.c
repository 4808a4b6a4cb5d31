#include <jni.h>
#include <stdint.h>

JNIEXPORT void Java_FramePointers_follow(JNIEnv* env, __attribute__((unused)) jclass klass,
                                         jlongArray addresses) {
  const uintptr_t largest_frame = 1 << 16;
  void** frame = __builtin_frame_address(0);
  for (jsize index = 0; index < (*env)->GetArrayLength(env, addresses); ++index) {
    const jlong address = (jlong)frame[1];
    (*env)->SetLongArrayRegion(env, addresses, index, 1, &address);
    if ((uintptr_t)frame[0] - (uintptr_t)frame > largest_frame) return;
    frame = frame[0];
  }
}
