#include <fpu_control.h>
#include <jni.h>
#include <pthread.h>
#include <xmmintrin.h>

typedef struct {
  unsigned sse;
  fpu_control_t x87;
} Mode;

static const Mode modes[] = {{0x9f80, 0x37f}, {0x1fc0, 0x37f}, {0x5f80, 0xb7f},
                             {0x3f80, 0x37f}, {0x7f80, 0x37f}, {0x1900, 0x372},
                             {0x1900, 0x37f}, {0x1780, 0x37f}, {0x1f80, 0x07f}};

static JavaVM* vm;
static jclass owner;

static void set(const Mode* mode) {
  _mm_setcsr(mode->sse);
  __asm__ volatile("fnclex");
  _FPU_SETCW(mode->x87);
}

static jboolean is_set(const Mode* mode) {
  fpu_control_t x87 = 0;
  _FPU_GETCW(x87);
  return (_mm_getcsr() & ~_MM_EXCEPT_MASK) == mode->sse && x87 == mode->x87;
}

static void compare(JNIEnv* env) {
  (*env)->CallStaticVoidMethod(env, owner, (*env)->GetStaticMethodID(env, owner, "compare", "()V"));
}

// As a library does that was linked with -ffast-math.
__attribute__((constructor)) static void set_when_loaded(void) { set(&modes[0]); }

JNIEXPORT jint JNI_OnLoad(JavaVM* given, void* unused) {
  (void)unused;
  JNIEnv* env = NULL;
  vm = given;
  (*vm)->GetEnv(vm, (void**)&env, JNI_VERSION_10);
  owner = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "FloatModes"));
  return JNI_VERSION_10;
}

JNIEXPORT void Java_FloatModes_leaveSet(JNIEnv* env, jclass klass, jint mode) {
  (void)env, (void)klass;
  set(&modes[mode]);
}

JNIEXPORT jboolean Java_FloatModes_callBack(JNIEnv* env, jclass klass, jint mode) {
  (void)klass;
  set(&modes[mode]);
  compare(env);
  return is_set(&modes[mode]);
}

static void* visit(void* mode) {
  JNIEnv* env = NULL;
  set(mode);
  (*vm)->AttachCurrentThread(vm, (void**)&env, NULL);
  compare(env);
  (*vm)->DetachCurrentThread(vm);
  return is_set(mode) ? mode : NULL;
}

JNIEXPORT jboolean Java_FloatModes_callFromNewThread(JNIEnv* env, jclass klass, jint mode) {
  (void)env, (void)klass;
  pthread_t thread;
  void* result = NULL;
  pthread_create(&thread, NULL, visit, (void*)&modes[mode]);
  pthread_join(thread, &result);
  return result != NULL;
}
