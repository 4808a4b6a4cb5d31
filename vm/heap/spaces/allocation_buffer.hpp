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
  char* top = nullptr;
  char* end = nullptr;
  uint64_t bytes_taken = 0;  // Over the thread's life, what is left in this buffer included.

  uint64_t bytes_allocated() const { return bytes_taken - (end - top); }

  Object* try_allocate(size_t size) {
    if (size > static_cast<size_t>(end - top)) return nullptr;
    return reinterpret_cast<Object*>(std::exchange(top, top + size));
  }

  void retire() {
    bytes_taken = bytes_allocated();
    mark_gap(top, end);
    top = end = nullptr;
  }
};

}  // namespace fermata::vm
