#include "support/basics.hpp"

#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace fermata::vm {

void fatal(std::string_view message) {
  std::fprintf(stderr, "Fermata VM: internal error: %.*s\n", static_cast<int>(message.size()),
               message.data());
  std::abort();
}

int64_t monotonic_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace fermata::vm
