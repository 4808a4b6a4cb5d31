// A record of a heap dump gives its size in 32 bits, so the very largest arrays lose their ends.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fermata::vm::service {

// What precedes the elements: a tag, the array's id, a trace, the length, and the class's id or a type.
constexpr size_t array_header_size(bool has_references) { return 1 + 8 + 4 + 4 + (has_references ? 8 : 1); }

// How many elements fit in a segment that holds nothing but the array.
constexpr uint32_t dumped_length(size_t length, size_t element_size, bool has_references) {
  return static_cast<uint32_t>(
      std::min(length, (UINT32_MAX - array_header_size(has_references)) / element_size));
}

}  // namespace fermata::vm::service
