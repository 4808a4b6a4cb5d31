#include "platform/system.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace fermata::vm {

size_t page_size() { return sysconf(_SC_PAGESIZE); }

std::string with_process_id(std::string text) {
  for (size_t place = 0; (place = text.find("%p", place)) != std::string::npos;)
    text.replace(place, 2, std::to_string(getpid()));
  return text;
}

char* reserve_memory(size_t size) {
  void* start =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

void unreserve_memory(char* start, size_t size) { munmap(start, size); }

bool release_pages(char* start, size_t size) {
  const size_t skipped = -reinterpret_cast<uintptr_t>(start) % page_size();
  return size <= skipped ||
         madvise(start + skipped, (size - skipped) / page_size() * page_size(), MADV_DONTNEED) == 0;
}

std::pair<char*, size_t> own_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return {static_cast<char*>(lowest), size};
}

int64_t deadline_after(int64_t count, int64_t nanoseconds_each) {
  int64_t deadline = 0;
  const bool overflows = __builtin_mul_overflow(count, nanoseconds_each, &deadline) ||
                         __builtin_add_overflow(deadline, monotonic_nanoseconds(), &deadline);
  return overflows ? no_deadline : deadline;
}

void futex_wait(std::atomic<uint32_t>& word, uint32_t expected, int64_t deadline) {
  const timespec until{deadline / 1'000'000'000, deadline % 1'000'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == no_deadline ? nullptr : &until,
          nullptr, FUTEX_BITSET_MATCH_ANY);
}

void futex_wake(std::atomic<uint32_t>& word, int count) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, count);
}

// These exchanges pair with each other. They are sequentially consistent because the JDK's locks rely on park
// and unpark being ordered with the volatile accesses around them.
void Permit::grant() {
  if (state_.exchange(granted) == awaited) futex_wake(state_, 1);
}

bool Permit::try_take() { return state_.exchange(absent) == granted; }

void Permit::await(int64_t deadline) {
  uint32_t expected = absent;
  state_.compare_exchange_strong(expected, awaited);
  // A signal, or the late wake-up of an earlier grant, is no reason for LockSupport.park to return.
  // It sleeps even if the deadline has passed, since programs back off with parkNanos(1).
  while (state_ == awaited) {
    futex_wait(state_, awaited, deadline);
    if (deadline != no_deadline && monotonic_nanoseconds() >= deadline) break;
  }
  try_take();
}

}  // namespace fermata::vm
