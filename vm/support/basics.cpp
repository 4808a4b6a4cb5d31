#include "support/basics.hpp"

#include <ctime>

#include "support/console.hpp"
#include "support/host_hooks.hpp"

namespace fermata::vm {

void fatal(std::string_view message) {
  print_at_once("Fermata VM: internal error: ", stderr);
  print_at_once(message, stderr);
  print_at_once("\n", stderr);
  abort_vm();
}

int64_t monotonic_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace fermata::vm
