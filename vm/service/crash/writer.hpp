// Writes from a signal handler in a damaged process: without locks, without malloc, and past further faults.
#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csetjmp>

#include "support/basics.hpp"

namespace fermata::vm::service {

class CrashWriter {
 public:
  explicit CrashWriter(int file) : file_(file) {}

  template <typename... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    char text[kib];
    const size_t size =
        fmt::format_to_n(text, sizeof text, format, std::forward<Arguments>(arguments)...).size;
    [[maybe_unused]] const ssize_t written = write(file_, text, std::min(size, sizeof text));
  }

  // A fault within `part` ends only that part.
  void attempt(FunctionRef<void()> part) const {
    sigjmp_buf here;
    sigjmp_buf* const outer = recovery_;
    if (sigsetjmp(here, 1) == 0) {
      recovery_ = &here;
      part();
    } else {
      print("  (the rest could not be read)\n");
    }
    recovery_ = outer;
  }

  // For the handler, on the thread that writes. Returns only outside an attempt.
  static void abandon_attempt() {
    if (recovery_ != nullptr) siglongjmp(*recovery_, 1);
  }

 private:
  static inline sigjmp_buf* volatile recovery_ = nullptr;
  int file_;
};

}  // namespace fermata::vm::service
