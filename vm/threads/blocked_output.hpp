// Output from the running state. A disk, or the reader of a pipe, may make a writer wait for any time, so
// each of these writes in the blocked state, and is a safepoint. The text must not lie in the heap.
#pragma once

#include "logging/log.hpp"
#include "support/console.hpp"
#include "threads/states.hpp"

namespace fermata::vm {

inline void print_blocked(JavaThread& thread, std::string_view text, FILE* stream = stdout) {
  const BlockedScope blocked(thread);
  print_at_once(text, stream);
}

inline void write_log_blocked(JavaThread& thread, LogTopic topic, std::string_view line) {
  const BlockedScope blocked(thread);
  write_log(topic, line);
}

}  // namespace fermata::vm
