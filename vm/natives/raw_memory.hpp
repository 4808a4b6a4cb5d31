// Memory that Java code names by address, and bulk work on it that never holds up a stop.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

// What Unsafe.allocateMemory has given out, if Options::tracks_native_memory. Statistics, with no partners.
struct UnsafeBlocks {
  std::atomic<int64_t> count{0}, bytes{0};
};
inline constinit UnsafeBlocks unsafe_blocks;

// As in Unsafe: an offset in an object, or an absolute address if the base is null.
struct Place {
  Handle base;
  int64_t offset;

  static Place at(const void* address) { return {{}, reinterpret_cast<int64_t>(address)}; }
  // Valid until the next possible safepoint.
  char* address() const {
    return reinterpret_cast<char*>(reinterpret_cast<int64_t>(base.get().get()) + offset);
  }
};

// Each function here throws InternalError if it touches a part of a mapping that its file no longer has.

// `access` runs in the native state and is abandoned at the fault, so it must own nothing.
void access_native_memory(JavaThread& thread, FunctionRef<void()> access);

// Shows the range to `read` in order, whole or in pieces.
void read_memory(JavaThread& thread, Place from, size_t size, FunctionRef<void(const char*, size_t)> read);
void fill_memory(JavaThread& thread, Place to, size_t size, uint8_t value);
// The ranges may overlap. Reverses the bytes of each element of `swapped_size`, which is 1, 2, 4 or 8.
void copy_memory(JavaThread& thread, Place from, Place to, size_t size, size_t swapped_size = 1);

}  // namespace fermata::vm
