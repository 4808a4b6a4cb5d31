// The numbers and strings of a recording's file.
#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <string_view>

#include "support/text.hpp"

namespace fermata::vm::recorder {

enum class StringEncoding : uint8_t { null, empty, constant, utf8, chars, latin1 };

// An integer has seven bits in each byte, the lowest first. A ninth byte has eight.
constexpr uint64_t more_follows = 0x80;
constexpr int bits_per_byte = 7, most_continued_bytes = 8;

inline void put_byte(std::string& out, uint8_t byte) { out += static_cast<char>(byte); }

inline void put_number(std::string& out, uint64_t number) {
  for (int count = 0; number >= more_follows && count < most_continued_bytes;
       ++count, number >>= bits_per_byte)
    put_byte(out, number | more_follows);
  put_byte(out, number);
}

inline void put_big_endian(std::string& out, uint64_t number, size_t size) {
  while (size-- > 0) put_byte(out, number >> (8 * size));
}

inline void put_string(std::string& out, std::u16string_view text) {
  put_byte(out, static_cast<uint8_t>(StringEncoding::chars));
  put_number(out, text.size());
  for (const char16_t next : text) put_number(out, next);
}

// The text may be standard or modified UTF-8.
inline void put_string(std::string& out, std::string_view text) {
  const auto is_ascii = [](char next) { return static_cast<uint8_t>(next) < more_follows; };
  if (!std::ranges::all_of(text, is_ascii)) return put_string(out, decode_modified_utf8(text));
  put_byte(out, static_cast<uint8_t>(StringEncoding::utf8));
  put_number(out, text.size());
  out += text;
}

// An event begins with its size, which counts the bytes that it takes itself.
inline void put_event(std::string& out, std::string_view body) {
  size_t width = 1;
  while ((body.size() + width) >> (bits_per_byte * width) != 0) ++width;
  put_number(out, body.size() + width);
  out += body;
}

// Reads data of unknown quality. Once that has run out, every number is 0 and has_failed() is true.
class Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  bool has_failed() const { return has_failed_; }
  void fail() {
    has_failed_ = true;
    rest_ = {};
  }

  std::string_view take(size_t size) {
    if (size > rest_.size()) fail();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  uint8_t byte() {
    const std::string_view taken = take(1);
    return taken.empty() ? 0 : taken[0];
  }
  uint64_t number() {
    uint64_t number = 0;
    for (int count = 0;; ++count) {
      const uint64_t next = byte();
      const bool is_last = next < more_follows || count == most_continued_bytes;
      number |= (is_last ? next : next - more_follows) << (bits_per_byte * count);
      if (is_last) return number;
    }
  }
  uint64_t big_endian(size_t size) {
    uint64_t number = 0;
    while (size-- > 0) number = number << 8 | byte();
    return number;
  }
  // The length of a list whose items take a byte or more, so that it is safe to loop over.
  size_t count() {
    const uint64_t items = number();
    if (items > rest_.size()) fail();
    return has_failed_ ? 0 : items;
  }

 private:
  std::string_view rest_;
  bool has_failed_ = false;
};

}  // namespace fermata::vm::recorder
