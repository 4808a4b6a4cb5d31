// Base64 (RFC 4648), in whole groups of three bytes and four letters. The JDK handles padding and lines.
#include <immintrin.h>

#include "jit/routines/pieces.hpp"
#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {
namespace {

constexpr size_t groups_per_vector = 8, groups_per_piece = 4096;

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

// With AVX-512, one instruction looks up each byte of a vector in a table. These two take whole vectors, and
// return the number of their groups.
constexpr size_t groups_per_wide_vector = 16;
constexpr uint64_t all_lanes = UINT64_MAX, lanes_of_bytes = (uint64_t{1} << 3 * groups_per_wide_vector) - 1;

// For each lane, the place of the byte that goes there. A group has `lanes` lanes, and comes from `stride`.
template <size_t lanes>
constexpr std::array<uint8_t, 64> gathering(std::array<uint8_t, lanes> order, size_t stride) {
  std::array<uint8_t, 64> places{};
  for (size_t lane = 0; lane < lanes * groups_per_wide_vector; ++lane)
    places[lane] = lane / lanes * stride + order[lane % lanes];
  return places;
}

[[gnu::target("avx512bw,avx512vbmi")]] __m512i look_up(__m512i places, __m512i table) {
  return _mm512_maskz_permutexvar_epi8(all_lanes, places, table);
}

[[gnu::target("avx512bw,avx512vbmi")]] size_t encode_wide_vectors(const Alphabet& alphabet,
                                                                  const uint8_t* from, char* to,
                                                                  size_t count) {
  // Each group becomes a 24-bit number, whose letters begin at these bits of it, two groups to a long.
  static constexpr auto to_numbers = gathering<4>({2, 1, 0, 0}, 3);
  const __m512i starts = _mm512_set1_epi64(0x2026'2c32'0006'0c12),
                places = _mm512_loadu_si512(to_numbers.data()),
                letters = _mm512_loadu_si512(alphabet.letters.data());
  size_t index = 0;
  for (; index + groups_per_wide_vector <= count; index += groups_per_wide_vector) {
    const __m512i numbers = look_up(places, _mm512_maskz_loadu_epi8(lanes_of_bytes, from + 3 * index));
    _mm512_storeu_si512(to + 4 * index,
                        look_up(_mm512_maskz_multishift_epi64_epi8(all_lanes, starts, numbers), letters));
  }
  return index;
}

// Stores nothing and returns false unless all are letters. A store with a mask is slow, so only the last has
// one, and each other is partly overwritten by the next.
template <size_t count>
[[gnu::target("avx512bw,avx512vbmi"), gnu::always_inline]] inline bool decode_wide_run(__m512i lower,
                                                                                       __m512i upper,
                                                                                       const uint8_t* from,
                                                                                       char* to) {
  static constexpr auto to_bytes = gathering<3>({2, 1, 0}, 4);
  __m512i values[count], high_bits = _mm512_setzero_si512();
#pragma GCC unroll 8
  for (size_t index = 0; index < count; ++index) {
    const __m512i letters = _mm512_loadu_si512(from + index * sizeof(__m512i));
    values[index] = _mm512_permutex2var_epi8(lower, letters, upper);
    high_bits |= letters | values[index];
  }
  if (_mm512_movepi8_mask(high_bits) != 0) return false;
#pragma GCC unroll 8
  for (size_t index = 0; index < count; ++index, to += 3 * groups_per_wide_vector) {
    const __m512i numbers = _mm512_madd_epi16(_mm512_maddubs_epi16(values[index], _mm512_set1_epi16(0x0140)),
                                              _mm512_set1_epi32(0x0001'1000));
    const __m512i bytes = look_up(_mm512_loadu_si512(to_bytes.data()), numbers);
    index + 1 < count ? _mm512_storeu_si512(to, bytes) : _mm512_mask_storeu_epi8(to, lanes_of_bytes, bytes);
  }
  return true;
}

[[gnu::target("avx512bw,avx512vbmi")]] size_t decode_wide_vectors(const Alphabet& alphabet,
                                                                  const uint8_t* from, char* to,
                                                                  size_t count) {
  constexpr size_t run = 8, groups_per_run = run * groups_per_wide_vector;
  const __m512i lower = _mm512_loadu_si512(alphabet.values.data()),
                upper = _mm512_loadu_si512(alphabet.values.data() + sizeof(__m512i));
  size_t index = 0;
  while (index + groups_per_run <= count &&
         decode_wide_run<run>(lower, upper, from + 4 * index, to + 3 * index))
    index += groups_per_run;
  while (index + groups_per_wide_vector <= count &&
         decode_wide_run<1>(lower, upper, from + 4 * index, to + 3 * index))
    index += groups_per_wide_vector;
  return index;
}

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
    const uint8_t* bytes = source->elements<uint8_t>() + from + 3 * start;
    char* letters = target->elements<char>() + to + 4 * start;
    const size_t taken = uses_avx512() ? encode_wide_vectors(alphabet, bytes, letters, count) : 0;
    encode_groups(alphabet, bytes + 3 * taken, letters + 4 * taken, count - taken);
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
    const uint8_t* letters = source->elements<uint8_t>() + from + 4 * start;
    char* bytes = target->elements<char>() + to + 3 * start;
    const size_t taken = uses_avx512() ? decode_wide_vectors(alphabet, letters, bytes, count) : 0;
    return taken + decode_groups(alphabet, letters + 4 * taken, bytes + 3 * taken, count - taken);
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
