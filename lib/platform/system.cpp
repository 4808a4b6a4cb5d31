// The Linux system calls behind system.hpp.
#include "platform/system.hpp"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <initializer_list>

namespace fermata::internal {
namespace {

uint64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * ns_per_second + time.tv_nsec;
}

bool call_membarrier(int command) {
  const ErrnoGuard guard;
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}

}  // namespace

uint64_t now_ns() { return read_clock(CLOCK_MONOTONIC); }

void sleep_ns(uint64_t duration) {
  // A futex, because nanosleep is a cancellation point.
  const uint32_t unchanging = 0;
  const Deadline deadline = deadline_after(duration);
  while (futex_wait(&unchanging, 0, deadline)) {
  }
}

bool Spinner::spin() {
  constexpr uint32_t turns_per_clock_read = 16;
  if (budget_ns_ == 0) return false;
  pause_processor();
  if (++turns_ % turns_per_clock_read != 0) return true;
  const uint64_t now = now_ns();
  if (deadline_ == 0) deadline_ = now + budget_ns_;
  return now < deadline_;
}

bool futex_wait(const uint32_t* word, uint32_t expected, Deadline deadline) {
  const ErrnoGuard guard;
  const timespec until = to_timespec(deadline);
  const long result = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                              deadline == never ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY);
  return result == 0 || errno != ETIMEDOUT;
}

void futex_wake(const uint32_t* word, int count) {
  const ErrnoGuard guard;
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, nullptr, nullptr, 0);
}

bool register_membarrier() { return call_membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED); }
bool membarrier() { return call_membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED); }

void instruction_fence() {
#if defined(__x86_64__)
  unsigned leaf = 0;
  __asm__ volatile("cpuid" : "+a"(leaf) : : "rbx", "rcx", "rdx", "memory");
#else
  __asm__ volatile("isb" ::: "memory");
#endif
}

void* map_pages(size_t bytes) {
  const ErrnoGuard guard;
  void* pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

void* map_signed_pages(size_t count) {
  const ErrnoGuard guard;
  const size_t bytes = count * page_size();
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  for (size_t offset = 0; offset < bytes; offset += page_size())
    sign_page(static_cast<char*>(pages) + offset);
  // A shared mapping keeps its contents through this.
  madvise(pages, bytes, MADV_DONTNEED);
  return pages;
}

void unmap_pages(void* pages, size_t bytes) {
  const ErrnoGuard guard;
  if (pages != nullptr) munmap(pages, bytes);
}

void protect_page(void* page, Access access) {
  const ErrnoGuard guard;
  const int readable = access == Access::none ? PROT_NONE : PROT_READ;
  mprotect(page, page_size(), access == Access::read_write ? readable | PROT_WRITE : readable);
}

size_t page_size() { return getpagesize(); }

ThreadLocal::~ThreadLocal() {
  if (created_) pthread_key_delete(key_);
}

bool ThreadLocal::create(void (*at_exit)(void*)) {
  created_ = pthread_key_create(&key_, at_exit) == 0;
  return created_;
}

void* ThreadLocal::get() const { return pthread_getspecific(key_); }

bool ThreadLocal::set(const void* value) const { return pthread_setspecific(key_, value) == 0; }

bool start_service_thread(pthread_t& handle, const char* name, void* (*body)(void*), void* arg) {
  // The host's signals should go to the host's threads, but a blocked fault would be fatal.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  const bool started = pthread_create(&handle, nullptr, body, arg) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (started) pthread_setname_np(handle, name);
  return started;
}

bool is_current_thread(pthread_t handle) { return pthread_equal(handle, pthread_self()) != 0; }
void join_thread(pthread_t handle) { pthread_join(handle, nullptr); }

OsThread OsThread::current() {
  OsThread thread{pthread_self(), gettid(), {}};
  pthread_getcpuclockid(thread.handle, &thread.cpu_clock);
  return thread;
}

uint64_t OsThread::cpu_time_ns() const {
  const ErrnoGuard guard;
  return read_clock(cpu_clock);
}

uint64_t OsThread::sleep_count() {
  const ErrnoGuard guard;
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

bool OsThread::find_stack(Stack& out) const {
  const ErrnoGuard guard;
  pthread_attr_t attributes;
  if (pthread_getattr_np(handle, &attributes) != 0) return false;
  void* lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  out = {lowest, static_cast<char*>(lowest) + size};
  return true;
}

}  // namespace fermata::internal
