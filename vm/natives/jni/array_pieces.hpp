// Lets JNI's functions work through an array of any size without holding up a stop.
#pragma once

#include <algorithm>

#include "natives/jni/entry.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/array_copy.hpp"

namespace fermata::vm::jni {

inline size_t content_size(Ref array) {
  return static_cast<size_t>(array->length) << array->klass()->element_shift;
}

// Calls work(elements, done, size) on pieces that cover `size` bytes of the array's elements from `start`.
inline void in_pieces(JavaThread& thread, Handle array, size_t start, size_t size, size_t piece_size,
                      FunctionRef<void(char*, size_t, size_t)> work) {
  if (size > piece_size && is_immovable(array)) {
    char* elements = array->elements<char>() + start;
    const BlockedScope blocked(thread);
    work(elements, 0, size);
    return;
  }
  for (size_t done = 0; done < size; done += piece_size) {
    if (done != 0) thread.poll();
    work(array->elements<char>() + start + done, done, std::min(piece_size, size - done));
  }
}

}  // namespace fermata::vm::jni
