// Long work on objects that may move: a piece at a time, with a poll between two pieces.
//
// This suits work that is much slower than copying. For that, even an array that is small enough to move is
// too long to take at once, so `in_bulk` does not help.
#pragma once

#include <algorithm>

#include "threads/handles.hpp"

namespace fermata::vm::jit {

// Storing each into an old array may call the collector.
constexpr int32_t references_between_polls = 1024;

// Polls, and updates the variables if their objects have moved.
template <typename... Others>
void poll_keeping(JavaThread& thread, Object*& object, Others&... others) {
  const Root root(thread, object);
  if constexpr (sizeof...(others) == 0) {
    thread.poll();
  } else {
    poll_keeping(thread, others...);
  }
  object = root.get();
}

// Calls `step(start, size)` for each piece of `count` units. The step must find its addresses anew each time,
// from the variables in `kept`. If it returns a number, that is how many units it has handled, and fewer than
// `size` end the work. Returns how many were handled in all.
template <typename Step, typename... Kept>
size_t in_pieces(JavaThread& thread, size_t count, size_t piece, Step step, Kept&... kept) {
  for (size_t start = 0;; poll_keeping(thread, kept...)) {
    const size_t size = std::min(piece, count - start);
    if constexpr (std::is_void_v<decltype(step(start, size))>) {
      step(start, size);
    } else if (const size_t handled = step(start, size); handled < size) {
      return start + handled;
    }
    start += size;
    if (start == count) return count;
  }
}

}  // namespace fermata::vm::jit
