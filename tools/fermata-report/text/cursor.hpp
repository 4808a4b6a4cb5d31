// Reads words and numbers off the front of a piece of text. No number passes through floating point.
#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#include "text/units.hpp"

namespace fermata::report {

constexpr bool is_digit(char character) { return character >= '0' && character <= '9'; }

class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  void advance(size_t count) { rest_.remove_prefix(count); }

  // Inlined so that comparing with a literal takes a few loads rather than a call.
  [[gnu::always_inline]] bool take(std::string_view word) {
    if (rest_.size() < word.size() || std::memcmp(rest_.data(), word.data(), word.size()) != 0) return false;
    advance(word.size());
    return true;
  }

  void skip_spaces() {
    while (take(" ")) continue;
  }

  // Unknown if there are no digits, or too many for 63 bits.
  [[gnu::always_inline]] int64_t integer() {
    const size_t before = rest_.size();
    uint64_t value = take_short_run();
    for (; !rest_.empty() && is_digit(rest_[0]); advance(1)) value = value * 10 + (rest_[0] - '0');
    const size_t digits = before - rest_.size();
    return digits == 0 || digits > 19 || value > INT64_MAX ? unknown : static_cast<int64_t>(value);
  }

  // A number of `unit`s, with a decimal point or comma, in nanoseconds. Unknown if absent or too large.
  [[gnu::always_inline]] Nanos decimal(Nanos unit) {
    const int64_t whole = integer();
    if (whole == unknown || whole >= INT64_MAX / unit) return unknown;
    if (rest_.size() < 2 || (rest_[0] != '.' && rest_[0] != ',') || !is_digit(rest_[1])) return whole * unit;
    advance(1);
    const Nanos billionths = fraction();
    return whole * unit + (unit >= second ? billionths * (unit / second) : billionths / (second / unit));
  }

 private:
  // The digits after a decimal point, in billionths.
  Nanos fraction() {
    static constexpr Nanos place[] = {second, 100'000'000, 10'000'000, 1'000'000, 100'000,
                                      10'000, 1'000,       100,        10,        1};
    const size_t before = rest_.size();
    uint64_t value = take_short_run();
    size_t digits = before - rest_.size();
    for (; !rest_.empty() && is_digit(rest_[0]); advance(1)) {
      if (digits == 9) continue;
      value = value * 10 + (rest_[0] - '0');
      ++digits;
    }
    return static_cast<Nanos>(value) * place[digits];
  }

  // Takes up to eight digits at once. A loop would mispredict the end of nearly every number.
  [[gnu::always_inline]] uint64_t take_short_run() {
    if (std::endian::native != std::endian::little || rest_.size() < 8) return 0;
    constexpr uint64_t each_byte = 0x0101010101010101;
    uint64_t bytes = 0;
    std::memcpy(&bytes, rest_.data(), 8);
    bytes ^= '0' * each_byte;
    const uint64_t above_nine = ((bytes + 0x76 * each_byte) | bytes) & (0x80 * each_byte);
    const int digits = std::countr_zero(above_nine) / 8;
    if (digits == 0) return 0;
    advance(digits);
    // Shifting in leading zeros leaves eight digits, which add up in pairs, then fours, then all.
    bytes <<= 8 * (8 - digits);
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ff;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000ffff0000ffff;
    return (bytes * 10'000 + (bytes >> 32)) & 0xffffffff;
  }

  std::string_view rest_;
};

}  // namespace fermata::report
