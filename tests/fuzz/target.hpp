// What libFuzzer calls, and what its targets share. A target aborts if a property fails.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace fermata::fuzz {

// Each target defines it.
void try_input(std::string_view input);

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "not true: %s\n", property);
  std::abort();
}

// The path of a file that holds `content` until the next call with the same number.
template <int Number = 0>
std::string as_file(std::string_view content) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, content.data(), content.size(), 0) == std::ssize(content),
          "the input can be stored");
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace fermata::fuzz
