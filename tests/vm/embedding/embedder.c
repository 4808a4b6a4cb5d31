// embedder LIBJVM CLASSES: drives a VM through the invocation API, and prints every answer.
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static JavaVM* vm;

static void call(JNIEnv* env, const char* name) {
  jclass klass = (*env)->FindClass(env, "Embedded");
  (*env)->CallStaticVoidMethod(env, klass, (*env)->GetStaticMethodID(env, klass, name, "()V"));
}

static void* visit(void* raw_arguments) {
  JNIEnv *env = NULL, *again = NULL;
  printf("before attaching: %d\n", (*vm)->GetEnv(vm, (void**)&env, JNI_VERSION_10));
  printf("detaching early: %d\n", (*vm)->DetachCurrentThread(vm));
  printf("attaching: %d\n", (*vm)->AttachCurrentThread(vm, (void**)&env, raw_arguments));
  (*vm)->AttachCurrentThreadAsDaemon(vm, (void**)&again, NULL);
  printf("same environment: %d\n", env == again);
  printf("unknown version: %d\n", (*vm)->GetEnv(vm, (void**)&again, 0x7f0000));
  call(env, "greet");
  call(env, "fail");
  printf("detaching: %d\n", (*vm)->DetachCurrentThread(vm));
  printf("as a daemon: %d\n", (*vm)->AttachCurrentThreadAsDaemon(vm, (void**)&env, raw_arguments));
  call(env, "greet");
  printf("detaching: %d\n", (*vm)->DetachCurrentThread(vm));
  return NULL;
}

static void visit_from_new_thread(JavaVMAttachArgs* arguments) {
  pthread_t thread;
  pthread_create(&thread, NULL, visit, arguments);
  pthread_join(thread, NULL);
}

int main(int count, char** words) {
  void* library = count == 3 ? dlopen(words[1], RTLD_NOW) : NULL;
  if (library == NULL) return 2;
  setvbuf(stdout, NULL, _IONBF, 0);
  __typeof__(&JNI_CreateJavaVM) create = dlsym(library, "JNI_CreateJavaVM");
  __typeof__(&JNI_GetCreatedJavaVMs) list = dlsym(library, "JNI_GetCreatedJavaVMs");

  char class_path[4096];
  snprintf(class_path, sizeof class_path, "-Djava.class.path=%s", words[2]);
  JavaVMOption options[] = {
      {class_path, NULL}, {"-Dgreeting=hello", NULL}, {"-Xunknown", NULL}, {"-unknown", NULL}};
  JavaVMInitArgs arguments = {JNI_VERSION_10, 4, options, JNI_FALSE};
  JNIEnv *env = NULL, *other_env = NULL;
  JavaVM* other = NULL;
  jsize vms = -1;
  list(&other, 1, &vms);
  printf("VMs: %d\n", vms);
  if (fork() == 0) {  // HotSpot does not recover from a refusal.
    printf("an unknown option is refused: %d\n", create(&vm, (void**)&env, &arguments) != JNI_OK);
    _exit(0);
  }
  wait(NULL);
  arguments.ignoreUnrecognized = JNI_TRUE;
  if (create(&vm, (void**)&env, &arguments) != JNI_OK) return 1;
  list(&other, 1, &vms);
  printf("VMs: %d, the same: %d\n", vms, other == vm);
  (*env)->GetJavaVM(env, &other);
  printf("the environment's: %d\n", other == vm);
  printf("a second VM: %d\n", create(&other, (void**)&other_env, &arguments));

  call(env, "greet");
  call(env, "fail");
  (*env)->ExceptionDescribe(env);
  printf("pending after describing: %d\n", (*env)->ExceptionCheck(env));
  call(env, "outliveMain");
  JavaVMAttachArgs named = {JNI_VERSION_10, "visitor", NULL};
  visit_from_new_thread(&named);
  visit_from_new_thread(NULL);
  (*vm)->DetachCurrentThread(vm);
  printf("destroying: %d\n", (*vm)->DestroyJavaVM(vm));
  list(&other, 1, &vms);
  printf("VMs: %d\n", vms);
  return 0;
}
