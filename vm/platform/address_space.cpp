#include "platform/address_space.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>

#include "platform/machine.hpp"
#include "platform/system.hpp"

namespace fermata::vm {
namespace {

constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr size_t tib = 1024 * gib;
// The kernel maps downwards from about 127 TiB, or from 21 TiB if stacks are unlimited, or else upwards from
// 42 TiB.
constexpr uintptr_t remote_start = 24 * tib, remote_end = 42 * tib;

// What set_aside_for_growth has mapped and growth has not yet used up.
struct SetAside {
  Mutex<LockRank::set_aside_addresses> lock;
  char* start = nullptr;
  size_t size = 0;
};
constinit SetAside set_aside;

size_t soft_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  static_assert(RLIM_INFINITY == SIZE_MAX);
  return limit.rlim_cur;
}

// Under a limit that is larger, the kernel's own mappings might reach the remote addresses.
bool leaves_reservations_unmapped() {
  static const bool is_limited = address_space_limit() < 64 * tib;
  return is_limited;
}

char* map_inaccessible(size_t size) {
  void* start = mmap(nullptr, size, PROT_NONE, anonymous, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

char* choose_remote_addresses(size_t size) {
  // Its accesses pair only with each other.
  static std::atomic<uintptr_t> next = [] {
    uint32_t random = 0;  // Code lies here, at a place that should be as hard to guess as any other.
    [[maybe_unused]] const ssize_t count = getrandom(&random, sizeof random, GRND_NONBLOCK);
    return remote_start + random * page_size() % tib;
  }();
  const uintptr_t start = next.fetch_add(align_up(size, page_size()));
  return start + size <= remote_end ? reinterpret_cast<char*>(start) : nullptr;
}

// The C library maps 64 MiB for each new thread's allocations, up to eight times for each processor. That
// would leave no room for the threads' stacks.
void limit_malloc_arenas(size_t room) {
  constexpr size_t room_per_arena = 512 * mib, usual_per_processor = 8;
  const size_t affordable = std::max<size_t>(room / room_per_arena, 1);
  if (affordable < usual_per_processor * usable_processors() && std::getenv("MALLOC_ARENA_MAX") == nullptr)
    mallopt(M_ARENA_MAX, static_cast<int>(affordable));
}

bool make_accessible(char* start, size_t size, int access) {
  if (!leaves_reservations_unmapped()) return mprotect(start, size, access) == 0;
  const std::lock_guard lock(set_aside.lock);
  const size_t taken = std::min(size, set_aside.size);
  set_aside.size -= taken;
  if (taken != 0) munmap(set_aside.start + set_aside.size, taken);
  return mmap(start, size, access, anonymous | MAP_FIXED_NOREPLACE, -1, 0) == start;
}

}  // namespace

size_t address_space_limit() { return soft_limit(RLIMIT_AS); }
size_t data_limit() { return soft_limit(RLIMIT_DATA); }

bool has_addresses_for(size_t size) {
  if (address_space_limit() == SIZE_MAX) return true;
  char* const start = map_inaccessible(size);
  return start != nullptr && munmap(start, size) == 0;
}

char* reserve_addresses(size_t size) {
  return leaves_reservations_unmapped() ? choose_remote_addresses(size) : map_inaccessible(size);
}

char* reserve_low_addresses(size_t size) {
  if (leaves_reservations_unmapped()) return nullptr;
  for (uintptr_t place = low_addresses_start; place + size <= low_addresses_end; place += gib) {
    // The kernel takes a hint wherever it leads to free addresses.
    void* const start = mmap(reinterpret_cast<void*>(place), size, PROT_NONE, anonymous, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    if (start == reinterpret_cast<void*>(place)) return static_cast<char*>(start);
    munmap(start, size);
  }
  return nullptr;
}

bool are_low_addresses_free() {
  constexpr size_t size = low_addresses_end - low_addresses_start;
  char* const start = reserve_low_addresses(size);
  return start != nullptr && munmap(start, size) == 0;
}

void release_addresses(char* start, size_t size) { munmap(start, size); }

bool set_aside_for_growth(size_t size) {
  if (!leaves_reservations_unmapped()) return true;
  set_aside.start = map_inaccessible(size);
  if (set_aside.start == nullptr) return false;
  set_aside.size = align_up(size, page_size());
  limit_malloc_arenas(address_space_limit() - size);
  return true;
}

void GrowingMemory::initialize(char* start, size_t size, size_t step, Use use) {
  start_ = start;
  size_ = align_up(size, page_size());
  step_ = step;
  use_ = use;
}

bool GrowingMemory::grow(size_t size) {
  // Growing waits for other threads' page faults, so it is done the more rarely the larger the memory is.
  constexpr size_t growth_fraction = 16;
  const std::lock_guard lock(growth_lock_);
  const size_t old_size = committed();
  if (size <= old_size) return true;
  if (size > size_) return false;
  const size_t new_size =
      std::min(align_up(std::max(size, old_size + old_size / growth_fraction), step_), size_);
  const int access = PROT_READ | PROT_WRITE | (use_ == Use::code ? PROT_EXEC : 0);
  if (!make_accessible(start_ + old_size, new_size - old_size, access)) return false;
  committed_.store(new_size, std::memory_order_release);
  return true;
}

}  // namespace fermata::vm
