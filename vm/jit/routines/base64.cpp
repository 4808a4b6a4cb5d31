// Base64 (RFC 4648), in whole groups of three bytes and four letters. The JDK handles padding and lines.
#include <immintrin.h>

#include "jit/routines/pieces.hpp"
#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {
namespace {

constexpr size_t groups_per_vector = 8, groups_per_piece = 2048;

struct Alphabet {
  std::string_view letters;
  std::array<int8_t, 256> values;  // Negative for what is no letter.

  constexpr explicit Alphabet(std::string_view all) : letters(all), values() {
    values.fill(-1);
    for (int8_t value = 0; const char letter : all) values[letter] = value++;
  }
};

constexpr Alphabet basic("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"),
    for_urls("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");

[[gnu::target("avx2")]] __m256i each_byte(int value) { return _mm256_set1_epi8(static_cast<char>(value)); }

// Each half of `bytes` begins with four groups. Returns their letters.
[[gnu::target("avx2")]] __m256i encode_vector(__m256i bytes, __m256i distances) {
  // The bytes a, b and c become the 16-bit numbers ab and bc. Multiplying shifts each by its own amount.
  const __m256i pairs = _mm256_shuffle_epi8(
      bytes, _mm256_broadcastsi128_si256(_mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10)));
  const __m256i values =
      _mm256_mulhi_epu16(pairs & _mm256_set1_epi32(0x0fc0'fc00), _mm256_set1_epi32(0x0400'0040)) |
      _mm256_mullo_epi16(pairs & _mm256_set1_epi32(0x003f'03f0), _mm256_set1_epi32(0x0100'0010));
  // 0 for a capital, 1 for a small letter, and one number for each of the twelve others.
  const __m256i kinds =
      _mm256_sub_epi8(_mm256_subs_epu8(values, each_byte(51)), _mm256_cmpgt_epi8(values, each_byte(25)));
  return _mm256_add_epi8(values, _mm256_shuffle_epi8(distances, kinds));
}

[[gnu::target("avx2")]] void encode_groups(const Alphabet& alphabet, const uint8_t* from, char* to,
                                           size_t count) {
  // From a value to its letter, by the kinds of encode_vector.
  constexpr char digit = '0' - 52;
  const __m256i distances = _mm256_broadcastsi128_si256(_mm_setr_epi8(
      'A', 'a' - 26, digit, digit, digit, digit, digit, digit, digit, digit, digit, digit,
      static_cast<char>(alphabet.letters[62] - 62), static_cast<char>(alphabet.letters[63] - 63), 0, 0));
  for (; count >= groups_per_vector;
       count -= groups_per_vector, from += 3 * groups_per_vector, to += 4 * groups_per_vector) {
    // The second load ends with the last group, so that nothing beyond it is read.
    const __m256i bytes =
        _mm256_set_m128i(_mm_srli_si128(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + 8)), 4),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), encode_vector(bytes, distances));
  }
  const char* letters = alphabet.letters.data();
  for (; count > 0; --count, from += 3) {
    const uint32_t bits = from[0] << 16 | from[1] << 8 | from[2];
#pragma GCC unroll 4
    for (int shift = 18; shift >= 0; shift -= 6) *to++ = letters[bits >> shift & 63];
  }
}

// For the letters from `first` to `last`, which stand for `value` and those after it: marks them in `known`,
// and returns what must be added to them.
[[gnu::target("avx2")]] __m256i distance_in_range(__m256i letters, char first, char last, int value,
                                                  __m256i& known) {
  const __m256i within =
      _mm256_cmpgt_epi8(letters, each_byte(first - 1)) & _mm256_cmpgt_epi8(each_byte(last + 1), letters);
  known |= within;
  return within & each_byte(value - first);
}

// Stops before the first group that has something else than letters, and returns how many it has decoded.
[[gnu::target("avx2"), gnu::flatten]] size_t decode_groups(const Alphabet& alphabet, const uint8_t* from,
                                                           char* to, size_t count) {
  const char last_but_one = alphabet.letters[62], last = alphabet.letters[63];
  size_t index = 0;
  for (; index + groups_per_vector <= count;
       index += groups_per_vector, from += 4 * groups_per_vector, to += 3 * groups_per_vector) {
    const __m256i letters = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    __m256i known = _mm256_setzero_si256(), distances = distance_in_range(letters, 'A', 'Z', 0, known);
    distances |= distance_in_range(letters, 'a', 'z', 26, known);
    distances |= distance_in_range(letters, '0', '9', 52, known);
    distances |= distance_in_range(letters, last_but_one, last_but_one, 62, known);
    distances |= distance_in_range(letters, last, last, 63, known);
    if (_mm256_movemask_epi8(known) != -1) break;
    // Neighbours join to 12 bits and then to 24, whose bytes are then gathered in the opposite order.
    const __m256i twelves =
        _mm256_maddubs_epi16(_mm256_add_epi8(letters, distances), _mm256_set1_epi16(0x0140));
    const __m256i bytes = _mm256_shuffle_epi8(
        _mm256_madd_epi16(twelves, _mm256_set1_epi32(0x0001'1000)),
        _mm256_broadcastsi128_si256(_mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1)));
    const __m128i second = _mm256_extracti128_si256(bytes, 1);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                     _mm256_castsi256_si128(bytes) | _mm_slli_si128(second, 12));
    _mm_storel_epi64(reinterpret_cast<__m128i*>(to + 16), _mm_srli_si128(second, 4));
  }
  for (; index < count; ++index, from += 4) {
    const auto& values = alphabet.values;
    const int32_t bits =
        values[from[0]] << 18 | values[from[1]] << 12 | values[from[2]] << 6 | values[from[3]];
    if (bits < 0) break;
    *to++ = static_cast<char>(bits >> 16);
    *to++ = static_cast<char>(bits >> 8);
    *to++ = static_cast<char>(bits);
  }
  return index;
}

Answer encode(JavaThread& thread, const Slot* arguments) {
  auto *source = arguments[1].as<Object*>(), *target = arguments[4].as<Object*>();
  const int64_t from = arguments[2].as<int32_t>(), size = arguments[3].as<int32_t>() - from,
                to = arguments[5].as<int32_t>();
  const Alphabet& alphabet = arguments[6].as<int32_t>() != 0 ? for_urls : basic;
  if (!has_range(source, from, size) || size % 3 != 0 || !has_range(target, to, size / 3 * 4) ||
      source == target)
    return declined;
  const auto step = [&](size_t start, size_t count) {
    encode_groups(alphabet, source->elements<uint8_t>() + from + 3 * start,
                  target->elements<char>() + to + 4 * start, count);
  };
  in_pieces(thread, size / 3, groups_per_piece, step, source, target);
  return done;
}

// Gives the number of bytes that it has written. The target has no room for what padding or line breaks
// would decode to, and the caller takes up whatever is left.
Answer decode(JavaThread& thread, const Slot* arguments) {
  auto *source = arguments[1].as<Object*>(), *target = arguments[4].as<Object*>();
  const int64_t from = arguments[2].as<int32_t>(), size = arguments[3].as<int32_t>() - from,
                to = arguments[5].as<int32_t>();
  const Alphabet& alphabet = arguments[6].as<int32_t>() != 0 ? for_urls : basic;
  if (!has_range(source, from, size) || !has_range(target, to, 0) || source == target) return declined;
  const auto step = [&](size_t start, size_t count) {
    return decode_groups(alphabet, source->elements<uint8_t>() + from + 4 * start,
                         target->elements<char>() + to + 3 * start, count);
  };
  const size_t count = std::min(size / 4, (target->length - to) / 3);
  return answer(static_cast<int32_t>(3 * in_pieces(thread, count, groups_per_piece, step, source, target)));
}

constexpr RoutineEntry entries[] = {
    {"java/util/Base64$Encoder", "encodeBlock", "([BII[BIZ)V", encode},
    {"java/util/Base64$Decoder", "decodeBlock", "([BII[BIZZ)I", decode},
};

}  // namespace

std::span<const RoutineEntry> base64_routines() { return entries; }

}  // namespace fermata::vm::jit
