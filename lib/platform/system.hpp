// What the protocol needs from the operating system. Only ThreadLocal::set may change errno.
// The model checker links its own definitions in place of system.cpp.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <ctime>

#include "platform/stack.hpp"

namespace fermata::internal {

class ErrnoGuard {
 public:
  ErrnoGuard() = default;
  ErrnoGuard(const ErrnoGuard&) = delete;
  ~ErrnoGuard() {
    // A fiber that a callback switched away from may have resumed on another thread. The compiler would
    // reuse the address of the first thread's errno, unless it cannot tell what it is calling.
    int* (*locate)() = __errno_location;
    __asm__ volatile("" : "+r"(locate));
    *locate() = saved_;
  }

 private:
  int saved_ = errno;
};

// A time on CLOCK_MONOTONIC, in nanoseconds.
using Deadline = uint64_t;
inline constexpr Deadline never = UINT64_MAX;

inline constexpr uint64_t ns_per_second = 1'000'000'000;

inline timespec to_timespec(uint64_t ns) {
  return {static_cast<time_t>(ns / ns_per_second), static_cast<long>(ns % ns_per_second)};
}

uint64_t now_ns();
void sleep_ns(uint64_t duration);
inline Deadline deadline_after(uint64_t duration) {
  Deadline deadline = 0;
  return __builtin_add_overflow(now_ns(), duration, &deadline) ? never : deadline;
}

// In the public API, a timeout of zero means none.
inline Deadline timeout_deadline(uint64_t timeout_ns) {
  return timeout_ns == 0 ? never : deadline_after(timeout_ns);
}

// For some tens of nanoseconds.
inline void pause_processor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  __asm__ volatile("isb");
#endif
}

// Paces a busy wait. The first few turns read no clock, so a prompt answer never pays for one.
class Spinner {
 public:
  explicit Spinner(uint64_t budget_ns) : budget_ns_(budget_ns) {}
  // Pauses briefly. False once the budget is spent.
  bool spin();

 private:
  uint64_t budget_ns_;
  Deadline deadline_ = 0;
  uint32_t turns_ = 0;
};

// Sleeps while *word is `expected`, and may return early. False if the deadline has passed.
bool futex_wait(const uint32_t* word, uint32_t expected, Deadline deadline = never);
// The word may have been freed: waking uses only its address.
void futex_wake(const uint32_t* word, int count);
inline constexpr int everyone = INT32_MAX;

// Both are false if the kernel refuses.
bool register_membarrier();
bool membarrier();

// Discards the instructions that this processor has already fetched.
void instruction_fence();

// Zero-filled pages that cost nothing until touched. Null on failure.
void* map_pages(size_t bytes);
void unmap_pages(void* pages, size_t bytes);
enum class Access { none, read, read_write };
void protect_page(void* page, Access access);
size_t page_size();
// Marks a page whose faults are the library's, so that a debugger can pass them by. tools/gdb reads this.
inline void sign_page(void* page) {
  constexpr uint64_t signature = 0x0061'7461'6d72'6566;  // "fermata"
  static_cast<uint64_t*>(page)[1] = signature;
}
// Signed pages that are not resident until they are read, so that protecting one which no thread has read
// interrupts no processor. They are not to be written, since a fork shares them. Null on failure.
void* map_signed_pages(size_t count);
inline bool is_within(const void* address, const void* start, size_t bytes) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start) < bytes;
}

// A thread-local pointer that belongs to one domain, so domains share no state.
class ThreadLocal {
 public:
  ThreadLocal() = default;
  ThreadLocal(const ThreadLocal&) = delete;
  ~ThreadLocal();

  // `at_exit` receives the value of a thread that exits with one set.
  bool create(void (*at_exit)(void*));
  void* get() const;
  // It may allocate, and so change errno, which each entry point that leads here restores.
  bool set(const void* value) const;

 private:
  pthread_key_t key_{};
  bool created_ = false;
};

bool start_service_thread(pthread_t& handle, const char* name, void* (*body)(void*), void* arg);
bool is_current_thread(pthread_t handle);
void join_thread(pthread_t handle);

// The kernel's and libc's names for a thread.
struct OsThread {
  static OsThread current();

  // These two are harmless if the thread has exited, when the clock reads zero.
  uint64_t cpu_time_ns() const;
  void send_signal(int signal) const;
  // The thread must be alive.
  bool find_stack(Stack& out) const;
  // How often the calling thread has gone to sleep.
  static uint64_t sleep_count();

  pthread_t handle;
  pid_t id;
  clockid_t cpu_clock;
};

// Has the kernel send a signal to the calling thread a little later. Safe in that signal's handler.
class SignalTimer {
 public:
  // Does nothing if the kernel refuses.
  void start(int signal, uint64_t delay_ns);
  void cancel() {
    if (id_ != none) destroy();
  }

 private:
  static constexpr int none = -1;

  void destroy();

  int id_ = none;
};

}  // namespace fermata::internal
