// Copies a small object to a place that does not overlap it.
#pragma once

#include <cstring>

#include "objects/object.hpp"

namespace fermata::vm {

// The header is given apart, since another thread may be overwriting the original's. Most objects are too
// small to be worth a call.
[[gnu::always_inline]] inline Object* copy_object_to(char* to, Object* original, uint64_t header,
                                                     size_t size) {
  constexpr size_t piece = 16;
  const char* const from = original->address<char>(0);
  if (size > 8 * piece) {
    std::memcpy(to, from, size);
  } else if (size >= piece) {
    std::memcpy(to + size - piece, from + size - piece, piece);
    for (size_t done = 0; done + piece < size; done += piece) {
      std::memcpy(to + done, from + done, piece);
      asm("");  // Or the compiler makes a call of the loop.
    }
  }
  auto* const copy = reinterpret_cast<Object*>(to);
  copy->header() = header;
  return copy;
}

}  // namespace fermata::vm
