// The VM's use of the kernel: address space and futexes.
#pragma once

#include <atomic>
#include <cstdint>

#include "support/basics.hpp"

namespace fermata::vm {

size_t page_size();

// Replaces each %p.
std::string with_process_id(std::string text);

// Zeroed memory that is not resident until touched. Null if the kernel refuses. For much, see
// address_space.hpp.
char* reserve_memory(size_t size);
void unreserve_memory(char* start, size_t size);
// Gives the whole pages of the range back to the kernel. They stay usable, and read as zero if the result is
// true. The kernel refuses where the host has locked them.
bool release_pages(char* start, size_t size);

// The lowest address of the calling thread's stack, and its size. Null if they are unknown.
std::pair<char*, size_t> own_stack();

constexpr int64_t no_deadline = INT64_MAX;
// The monotonic time after a wait, or no_deadline if that overflows.
int64_t deadline_after(int64_t count, int64_t nanoseconds_each);

// Sleeps while `word` is `expected`, at most until the monotonic `deadline`. May return early.
void futex_wait(std::atomic<uint32_t>& word, uint32_t expected, int64_t deadline = no_deadline);
void futex_wake(std::atomic<uint32_t>& word, int count = INT32_MAX);

inline void spin_pause() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

// One remembered wake-up for one waiting thread.
class Permit {
 public:
  void grant();
  bool try_take();
  // Takes the permit if it comes before the deadline.
  void await(int64_t deadline);

 private:
  enum : uint32_t { absent, granted, awaited };
  std::atomic<uint32_t> state_{absent};
};

}  // namespace fermata::vm
