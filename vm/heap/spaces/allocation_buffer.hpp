// How a thread allocates without synchronizing, and how the nursery stays walkable meanwhile.
#pragma once

#include <cstdint>

#include "objects/object.hpp"

namespace fermata::vm {

struct Allocation {
  Object* object;  // Null if the heap must be collected first.
  bool is_zeroed;  // Only large objects may not be. If one is, its pages are untouched.
};

// Where the nursery holds no object, the first word tells the size of the gap. It has the tag of a
// forwarded object, which no object has between collections.
inline void mark_gap(char* start, const char* end) {
  if (start != end) *reinterpret_cast<uintptr_t*>(start) = (end - start) | Object::forwarded_tag;
}

// A zeroed piece of the nursery that one thread allocates from.
struct AllocationBuffer {
  // A bit of bytes_taken. While it is set `top` and `end` mean nothing, and the rest is bytes_allocated().
  static constexpr uint64_t is_changing = uint64_t{1} << 63;

  char* top = nullptr;
  char* end = nullptr;
  uint64_t bytes_taken = 0;  // Over the thread's life, what is left in this buffer included.

  // For the owner, or while that stands still.
  uint64_t bytes_allocated() const { return bytes_taken - (end - top); }

  // The same for any thread in the running state. It never waits for the owner. The loads pair with the
  // stores in `publish` and `count`, and with the owner's bumps of `top`, which publish nothing.
  uint64_t sample_bytes_allocated() const {
    for (;;) {
      const uint64_t taken = __atomic_load_n(&bytes_taken, __ATOMIC_ACQUIRE);
      if ((taken & is_changing) != 0) return taken - is_changing;
      const char* const seen_end = __atomic_load_n(&end, __ATOMIC_ACQUIRE);
      const char* const seen_top = __atomic_load_n(&top, __ATOMIC_ACQUIRE);
      if (__atomic_load_n(&bytes_taken, __ATOMIC_ACQUIRE) != taken) continue;
      // Only retiring a buffer that is used up leaves the count as it was.
      return seen_top == nullptr || seen_end == nullptr ? taken : taken - (seen_end - seen_top);
    }
  }

  Object* try_allocate(size_t size) {
    if (size > static_cast<size_t>(end - top)) return nullptr;
    return reinterpret_cast<Object*>(std::exchange(top, top + size));
  }

  // For an object that lies outside the buffer.
  void count(size_t size) { __atomic_store_n(&bytes_taken, bytes_taken + size, __ATOMIC_RELEASE); }

  void replace(char* new_top, char* new_end) {
    mark_gap(top, end);
    publish(new_top, new_end);
  }
  // Gives up all but that many bytes, so that the allocation which goes beyond them takes the slow path.
  void shorten(size_t bytes) {
    if (bytes >= static_cast<size_t>(end - top)) return;
    char* const new_end = top + bytes / Object::alignment * Object::alignment;
    mark_gap(new_end, end);
    publish(top, new_end);
  }
  void retire() { replace(nullptr, nullptr); }

 private:
  void publish(char* new_top, char* new_end) {
    const uint64_t allocated = bytes_allocated();
    __atomic_store_n(&bytes_taken, allocated | is_changing, __ATOMIC_RELEASE);
    __atomic_store_n(&top, new_top, __ATOMIC_RELEASE);
    __atomic_store_n(&end, new_end, __ATOMIC_RELEASE);
    __atomic_store_n(&bytes_taken, allocated + (new_end - new_top), __ATOMIC_RELEASE);
  }
};

}  // namespace fermata::vm
