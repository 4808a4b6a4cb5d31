// What the VM itself says on standard output.
#pragma once

#include <cstdio>
#include <string_view>

namespace fermata::vm {

// Java writes past C's buffer, so text that stayed there would come out of order, or never. This may wait for
// a pipe's reader, so call it at start-up or in the blocked state.
inline void print_at_once(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace fermata::vm
