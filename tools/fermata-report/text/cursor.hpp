// Reads words and numbers off the front of a piece of text. No number passes through floating point.
#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#include "text/units.hpp"

namespace fermata::report {

constexpr bool is_digit(char character) { return character >= '0' && character <= '9'; }
constexpr bool is_letter(char character) { return (character | 0x20) >= 'a' && (character | 0x20) <= 'z'; }
constexpr bool is_name_character(char character) {
  return is_digit(character) || is_letter(character) || character == '_';
}

class Cursor {
 public:
  explicit Cursor(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  std::string_view rest() const { return {at_, left()}; }
  void advance(size_t count) { at_ += count; }

  // Inlined so that comparing with a literal takes a few loads rather than a call.
  [[gnu::always_inline]] bool take(std::string_view word) {
    if (left() < word.size() || std::memcmp(at_, word.data(), word.size()) != 0) return false;
    advance(word.size());
    return true;
  }

  void skip_spaces() {
    while (take(" ")) continue;
  }

  // Unknown if there are no digits, or too many for 63 bits.
  [[gnu::always_inline]] int64_t integer() {
    const Digits digits = take_digits();
    return digits.count == 0 || digits.count > 19 || digits.value > INT64_MAX
               ? unknown
               : static_cast<int64_t>(digits.value);
  }

  // A number of `unit`s, with a decimal point or comma, in nanoseconds. Unknown if absent or too large.
  [[gnu::always_inline]] Nanos decimal(Nanos unit) {
    const int64_t whole = integer();
    if (whole == unknown || whole >= INT64_MAX / unit) return unknown;
    if (left() < 2 || (at_[0] != '.' && at_[0] != ',') || !is_digit(at_[1])) return whole * unit;
    advance(1);
    const Nanos billionths = fraction();
    return whole * unit + (unit >= second ? billionths * (unit / second) : billionths / (second / unit));
  }

  // "512K" or "13.8M", in bytes. Unknown if absent or too large.
  [[gnu::always_inline]] Bytes size() {
    const int64_t whole = integer();
    const bool has_fraction = left() > 1 && (at_[0] == '.' || at_[0] == ',') && is_digit(at_[1]);
    if (has_fraction) advance(1);
    const int64_t billionths = has_fraction ? fraction() : 0;
    const int shift = take("M") ? 20 : take("K") ? 10 : take("G") ? 30 : take("B") ? 0 : -1;
    if (whole == unknown || shift < 0 || whole > max_size >> shift) return unknown;
    return (whole << shift) + (has_fraction ? (billionths << shift) / second : 0);
  }

 private:
  size_t left() const { return end_ - at_; }

  // The digits after a decimal point, in billionths.
  [[gnu::always_inline]] Nanos fraction() {
    static constexpr Nanos place[] = {second, 100'000'000, 10'000'000, 1'000'000, 100'000,
                                      10'000, 1'000,       100,        10,        1};
    const char* const first = at_;
    Digits digits = take_digits();
    if (digits.count > 9) digits = Cursor({first, 9}).take_digits();
    return static_cast<Nanos>(digits.value) * place[digits.count];
  }

  struct Digits {
    uint64_t value = 0;  // Wraps around if there are more than 19.
    size_t count = 0;
  };

  // Takes the first eight digits at once: a loop would mispredict the end of nearly every number.
  [[gnu::always_inline]] Digits take_digits() {
    Digits digits;
    if (std::endian::native == std::endian::little && left() > 8) [[likely]] {
      constexpr uint64_t each_byte = 0x0101010101010101;
      uint64_t bytes = 0;
      std::memcpy(&bytes, at_, 8);
      bytes ^= '0' * each_byte;
      const uint64_t above_nine = ((bytes + 0x76 * each_byte) | bytes) & (0x80 * each_byte);
      digits.count = static_cast<size_t>(std::countr_zero(above_nine)) / 8;
      if (digits.count == 0) return digits;
      // Shifting in leading zeros leaves eight digits, which add up in pairs, then fours, then all.
      bytes <<= 8 * (8 - digits.count);
      bytes = ((bytes * (1 + (10 << 8))) >> 8) & 0x00ff00ff00ff00ff;
      bytes = ((bytes * (1 + (100 << 16))) >> 16) & 0x0000ffff0000ffff;
      digits.value = (bytes * (1 + (uint64_t{10'000} << 32))) >> 32;
      advance(digits.count);
      if (!is_digit(*at_)) [[likely]]
        return digits;
    }
    for (; at_ != end_ && is_digit(*at_); ++at_, ++digits.count)
      digits.value = digits.value * 10 + (*at_ - '0');
    return digits;
  }

  const char* at_;
  const char* end_;
};

}  // namespace fermata::report
