// The native methods of Faults.java. Each harms only its own process.
#define _GNU_SOURCE
#include <errno.h>
#include <jni.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))

// For every thread, and for good.
static void refuse(unsigned call, unsigned error) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0)
    return;
  perror("seccomp");
  _exit(99);
}

JNIEXPORT void Java_Faults_refuseThreads(void) {
  refuse(SYS_clone, EAGAIN);
  refuse(SYS_clone3, EAGAIN);
}

JNIEXPORT void Java_Faults_refuseMappings(void) { refuse(SYS_mmap, ENOMEM); }

JNIEXPORT void Java_Faults_refuseMembarrier(void) { refuse(SYS_membarrier, EPERM); }

// Takes all that malloc has left, and lets it get no more.
JNIEXPORT void Java_Faults_exhaustMalloc(void) {
  static void* volatile kept;
  const struct rlimit nothing = {1, 1};
  setrlimit(RLIMIT_DATA, &nothing);
  for (size_t size = 1 << 20; size > 0; size /= 2) {
    while ((kept = malloc(size)) != NULL) {
    }
  }
}

JNIEXPORT void Java_Faults_writeTo(UNUSED JNIEnv* env, UNUSED jclass self, jlong address) {
  *(volatile int*)address = 1;
}

JNIEXPORT jint Java_Faults_recurse(JNIEnv* env, jclass self, jint depth) {
  volatile jint frame[64] = {depth};
  return depth < 0 ? 0 : Java_Faults_recurse(env, self, depth + 1) + frame[0];
}

// Under LD_PRELOAD, the fault is there from the start.
__attribute__((constructor)) static void refuse_at_start(void) {
  if (getenv("REFUSE_MEMBARRIER") != NULL) Java_Faults_refuseMembarrier();
}
