// Addresses that are reserved for growth, and become memory only as they are needed.
//
// Memory counts against `ulimit -d` and strict overcommit even while it is untouched, and mlockall makes all
// of it resident. Mere addresses do neither. They do count against `ulimit -v`, so under that limit they are
// not mapped at all: they lie far from where the kernel puts the mappings of a process that small.
#pragma once

#include <atomic>

#include "support/basics.hpp"
#include "support/locks.hpp"

namespace fermata::vm {

// `ulimit -v` and `ulimit -d`, in bytes. SIZE_MAX if there is no limit.
size_t address_space_limit();
size_t data_limit();

// Whether `ulimit -v` leaves room for a mapping of this size.
bool has_addresses_for(size_t size);

// Null if the kernel refuses.
char* reserve_addresses(size_t size);
// The same among the low addresses. Those below them are left to programs that need 32-bit addresses.
constexpr uintptr_t low_addresses_start = 2 * gib, low_addresses_end = 32 * gib;
char* reserve_low_addresses(size_t size);
// Whether all of those could be reserved now. Never under `ulimit -v`.
bool are_low_addresses_free();
// Gives them back, with whatever memory they have become.
void release_addresses(char* start, size_t size);

// Under `ulimit -v`, keeps so much of the limit for reserved addresses to grow into, before malloc and
// threads can take it. At start-up. False if there is not that much.
[[nodiscard]] bool set_aside_for_growth(size_t size);

// Reserved addresses that turn into zeroed memory from their start upwards. Any thread may use it.
class GrowingMemory {
 public:
  enum class Use : uint8_t { data, code };

  // It grows by multiples of `step`, a power of two and at least a page.
  void initialize(char* start, size_t size, size_t step, Use use = Use::data);

  // Makes sure that the first `size` bytes are memory. False if the kernel refuses, or there are not so many.
  [[nodiscard]] bool commit(size_t size) { return size <= committed() || grow(size); }
  // Pairs with the store in grow.
  size_t committed() const { return committed_.load(std::memory_order_acquire); }

 private:
  bool grow(size_t size);

  char* start_ = nullptr;
  size_t size_ = 0, step_ = 0;
  Use use_ = Use::data;
  std::atomic<size_t> committed_{0};
  Mutex<LockRank::reservation_growth> growth_lock_;
};

}  // namespace fermata::vm
