// Preloaded into a VM. It ends the process that reads the heap if that breaks its rules, notes what a host
// program would notice of it, and stands in for the kernel where files of the working folder say so:
//   meminfo   is read in place of /proc/meminfo.
//   refusal   holds the errno with which clone fails.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the C library's names.
void* __libc_malloc(size_t size);
void __libc_free(void* block);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

static bool is_copy;
static long (*real_syscall)(long, ...);
static int (*real_lock)(pthread_mutex_t*);

static void forbid_in_copy(void) {
  if (is_copy) _exit(EDEADLK);
}

void* malloc(size_t size) {
  forbid_in_copy();
  return __libc_malloc(size);
}

void free(void* block) {
  forbid_in_copy();
  __libc_free(block);
}

int pthread_mutex_lock(pthread_mutex_t* mutex) {
  forbid_in_copy();
  if (real_lock == NULL) real_lock = dlsym(RTLD_NEXT, "pthread_mutex_lock");
  return real_lock(mutex);
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if (strcmp(path, "/proc/meminfo") == 0 && access("meminfo", F_OK) == 0) path = "meminfo";
  return openat(AT_FDCWD, path, flags, mode);
}

static int wanted_refusal(void) {
  char digits[8] = {0};
  const int file = open("refusal", O_RDONLY);
  if (file < 0) return 0;
  const ssize_t count = read(file, digits, sizeof digits - 1);
  close(file);
  return count > 0 ? (int)strtol(digits, NULL, 10) : 0;
}

long syscall(long number, ...) {
  long words[6];
  va_list rest;
  va_start(rest, number);
  for (int index = 0; index < 6; ++index) words[index] = va_arg(rest, long);
  va_end(rest);
  if (number == SYS_clone && wanted_refusal() != 0) {
    errno = wanted_refusal();
    return -1;
  }
  if (real_syscall == NULL) real_syscall = dlsym(RTLD_NEXT, "syscall");
  const long result = real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  if (number == SYS_clone && result == 0) is_copy = true;
  return result;
}

static void note_fork(void) { close(creat("noticed-fork", 0600)); }
static void note_child(int number __attribute__((unused))) { close(creat("noticed-child", 0600)); }

__attribute__((constructor)) static void watch(void) {
  pthread_atfork(note_fork, NULL, NULL);
  signal(SIGCHLD, note_child);
}
