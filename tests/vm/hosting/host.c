// native_host LIBJVM SCENE OPTION...: a program with hooks and signal handlers of its own, which hosts a VM.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <jni.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static JavaVM* vm;
static JNIEnv* env;
static jint (*create)(JavaVM**, void**, void*);
static jint (*list)(JavaVM**, jsize, jsize*);
static JavaVMOption options[16];
static JavaVMInitArgs arguments = {JNI_VERSION_10, 0, options, JNI_FALSE};

static void note_exit(jint status) { printf("exit hook: %d\n", status); }
static void note_abort(void) { puts("abort hook"); }

static jint note_print(FILE* stream, const char* format, va_list values) {
  (void)stream;
  printf("print hook: ");
  return vprintf(format, values);
}

static sigjmp_buf after_fault;

static void note_signal(int number, siginfo_t* info, void* context) {
  (void)context;
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  printf("SIG%s, blocking itself: %d, USR1: %d\n", sigabbrev_np(number), sigismember(&mask, number),
         sigismember(&mask, SIGUSR1));
  if (info->si_code > 0) siglongjmp(after_fault, 1);
}

static const int shared_signals[] = {SIGPIPE, SIGXFSZ, SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0};

static void install_handlers(void) {
  for (const int* number = shared_signals; *number != 0; ++number) {
    struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO};
    if (*number == SIGXFSZ) action.sa_flags |= SA_NODEFER | SA_RESETHAND;
    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(*number, &action, NULL);
  }
}

static void call(const char* name) {
  jclass klass = (*env)->FindClass(env, "Guest");
  (*env)->CallStaticVoidMethod(env, klass, (*env)->GetStaticMethodID(env, klass, name, "()V"));
}

static void fault(void) {
  volatile int* volatile nowhere = NULL;
  *nowhere = 0;  // NOLINT(clang-analyzer-core.NullDereference)
}

static void raise_signals(void) {
  for (const int* number = shared_signals; *number != 0; ++number) raise(*number);
  raise(SIGXFSZ);
  if (sigsetjmp(after_fault, 1) == 0) fault();
  call("readTruncated");
}

static void* visit(void* name) {
  JavaVMAttachArgs named = {JNI_VERSION_10, name, NULL};
  JNIEnv* const outer = env;
  printf("attaching: %d\n", (*vm)->AttachCurrentThread(vm, (void**)&env, &named));
  call("recurse");
  (*vm)->DetachCurrentThread(vm);
  env = outer;
  return NULL;
}

static void visit_with_stack(size_t size, char* name) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size);
  pthread_t thread;
  pthread_create(&thread, &attributes, visit, name);
  pthread_join(thread, NULL);
}

static void use_after_destroying(void) {
  JavaVM* const first = vm;
  const jint again = create(&vm, (void**)&env, &arguments);
  printf("a second VM: %d, the first is kept: %d\n", again, vm == first);
  printf("destroying: %d\n", (*first)->DestroyJavaVM(first));
  printf("GetEnv: %d\n", (*first)->GetEnv(first, (void**)&env, JNI_VERSION_10));
  printf("attaching: %d\n", (*first)->AttachCurrentThread(first, (void**)&env, NULL));
  printf("detaching: %d\n", (*first)->DetachCurrentThread(first));
  printf("destroying again: %d\n", (*first)->DestroyJavaVM(first));
  printf("creating again: %d\n", create(&vm, (void**)&env, &arguments));
}

static void destroy_at_exit(void) {
  call("collect");
  printf("destroying: %d\n", (*vm)->DestroyJavaVM(vm));
}

static void* attach_once_listed(void* unused) {
  JavaVM* found = NULL;
  for (jsize count = 0; count == 0; sched_yield()) list(&found, 1, &count);
  JNIEnv* own = NULL;
  printf("attaching early: %d\n", (*found)->AttachCurrentThread(found, (void**)&own, NULL));
  (*found)->DetachCurrentThread(found);
  return unused;
}

static const char* scene;
static int is(const char* name) { return strcmp(scene, name) == 0; }

static void play(void* library) {
  if (is("late-handlers")) install_handlers();
  if (is("handlers") || is("late-handlers")) {
    raise_signals();
  } else if (is("fatal")) {
    (*env)->FatalError(env, "on purpose");
  } else if (is("fault")) {
    fault();
  } else if (is("abort")) {
    abort();
  } else if (is("jio")) {
    ((int (*)(FILE*, const char*, ...))dlsym(library, "jio_fprintf"))(stdout, "%s %d\n", "jio", 1);
  } else if (is("stacks")) {
    visit_with_stack(192 << 10, "small");
    visit_with_stack(1 << 20, "");
    call("recurse");
  } else if (is("destroyed")) {
    use_after_destroying();
  } else if (is("atexit")) {
    call("collect");
    atexit(destroy_at_exit);
  } else if (is("rounding")) {
    call("divide");
    printf("still upward: %d\n", fegetround() == FE_UPWARD);
  } else if (!is("early")) {
    call(scene);
    (*env)->ExceptionDescribe(env);
  }
}

int main(int count, char** words) {
  void* library = count >= 3 ? dlopen(words[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
  if (library == NULL) return 2;
  setvbuf(stdout, NULL, _IONBF, 0);
  create = dlsym(library, "JNI_CreateJavaVM");
  list = dlsym(library, "JNI_GetCreatedJavaVMs");
  scene = words[2];
  options[arguments.nOptions++] = (JavaVMOption){"vfprintf", note_print};
  options[arguments.nOptions++] = (JavaVMOption){"exit", note_exit};
  options[arguments.nOptions++] = (JavaVMOption){"abort", note_abort};
  for (int index = 3; index < count; ++index) options[arguments.nOptions++].optionString = words[index];

  pthread_t early = 0;
  if (is("early")) pthread_create(&early, NULL, attach_once_listed, NULL);
  if (is("handlers")) install_handlers();
  if (is("rounding")) {
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  }
  const jint error = create(&vm, (void**)&env, &arguments);
  error == JNI_OK ? play(library) : (void)printf("refused: %d\n", error);
  if (is("early")) pthread_join(early, NULL);
  return 0;
}
