// Finds a pair of neighbouring bytes, sixteen places at a time.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace fermata::report {

using Bytes16 [[gnu::vector_size(16)]] = int8_t;

// The first place from `from` on where `test(byte, next_byte)` holds, or npos. A line break follows the
// last byte. `test` is also called with vectors, so it must combine comparisons with & and |.
template <typename Test>
[[gnu::always_inline]] inline size_t find_pair(std::string_view text, size_t from, Test test) {
  constexpr size_t width = sizeof(Bytes16);
  if (std::endian::native == std::endian::little && text.size() > width) {
    while (from + 1 < text.size()) {
      // The last load overlaps the one before, rather than reach past the text.
      const size_t at = from + width < text.size() ? from : text.size() - width - 1;
      Bytes16 bytes, next_bytes;
      std::memcpy(&bytes, &text[at], width);
      std::memcpy(&next_bytes, &text[at + 1], width);
      auto hits = std::bit_cast<unsigned __int128>(test(bytes, next_bytes));
      if (at != from) hits >>= 8 * (from - at);
      if (const auto low = static_cast<uint64_t>(hits); low != 0) return from + std::countr_zero(low) / 8;
      if (hits != 0) return from + 8 + std::countr_zero(static_cast<uint64_t>(hits >> 64)) / 8;
      from = at + width;
    }
  }
  for (; from < text.size(); ++from) {
    const char next_byte = from + 1 < text.size() ? text[from + 1] : '\n';
    if (test(static_cast<int8_t>(text[from]), static_cast<int8_t>(next_byte))) return from;
  }
  return text.npos;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

inline bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts)
    if (contains(text, part)) return true;
  return false;
}

}  // namespace fermata::report
