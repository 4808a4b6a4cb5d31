// Writes from a signal handler in a damaged process: without locks, without malloc, and past further faults.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <csetjmp>
#include <initializer_list>

#include "support/basics.hpp"

namespace fermata::vm::service {

class CrashWriter {
 public:
  explicit CrashWriter(int file) : file_(file) {}
  // For a healthy VM that is asked for a part of the report. This one does call malloc, and expects no fault.
  explicit CrashWriter(std::string& text) : text_(&text) {}

  bool is_for_crash() const { return text_ == nullptr; }

  void write(std::string_view text) const;

  // At most a kilobyte.
  template <typename... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    char text[kib];
    const size_t size =
        fmt::format_to_n(text, sizeof text, format, std::forward<Arguments>(arguments)...).size;
    write({text, std::min(size, sizeof text)});
  }

  // A text file up to its first empty line. With `starts`, only the lines that begin with one of them.
  void copy_lines(const char* path, std::string_view indent = {},
                  std::initializer_list<std::string_view> starts = {}) const;

  // False if a fault has ended `part`.
  bool survives(FunctionRef<void()> part) const;
  // The same, and says so.
  void attempt(FunctionRef<void()> part) const {
    if (!survives(part)) print("  (the rest could not be read)\n");
  }
  void section(const char* title, FunctionRef<void()> content) const {
    print("\n{}:\n", title);
    attempt(content);
  }

  // For the handler, on the thread that writes. Returns only outside an attempt.
  static void abandon_attempt() {
    if (recovery_ != nullptr) siglongjmp(*recovery_, 1);
  }

 private:
  static inline sigjmp_buf* volatile recovery_ = nullptr;
  int file_ = -1;
  std::string* text_ = nullptr;
};

}  // namespace fermata::vm::service
