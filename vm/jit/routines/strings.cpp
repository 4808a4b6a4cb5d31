// Comparing and converting the characters of String, which keeps one byte for each if it can and two
// otherwise.
#include <immintrin.h>

#include <algorithm>
#include <cstring>

#include "jit/callbacks/byte_runs.hpp"
#include "jit/routines/leaves.hpp"
#include "jit/routines/pieces.hpp"
#include "objects/core_classes.hpp"

namespace fermata::vm::jit {
namespace {

template <typename Character>
Answer compare(JavaThread* thread, Object* one, Object* other) {
  const size_t size = std::min(one->length, other->length);
  return in_bulk(thread, size, one, other, [&] {
    const size_t offset = find_difference(one->elements<char>(), other->elements<char>(), size),
                 index = offset / sizeof(Character);
    return answer(offset < size ? one->elements<Character>()[index] - other->elements<Character>()[index]
                                : (one->length - other->length) / static_cast<int32_t>(sizeof(Character)));
  });
}

__m128i load_half(const void* address) { return _mm_loadu_si128(static_cast<const __m128i*>(address)); }

[[gnu::target("avx2")]] __m256i load(const void* address) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(address));
}

[[gnu::target("avx2")]] size_t count_equal(const uint8_t* narrow, const uint16_t* wide, size_t count) {
  constexpr size_t lanes = sizeof(__m256i) / sizeof(uint16_t);
  size_t index = 0;
  for (; index + lanes <= count; index += lanes) {
    const __m256i equal =
        _mm256_cmpeq_epi16(_mm256_cvtepu8_epi16(load_half(narrow + index)), load(wide + index));
    if (const uint32_t differing = ~_mm256_movemask_epi8(equal); differing != 0)
      return index + std::countr_zero(differing) / sizeof(uint16_t);
  }
  while (index < count && narrow[index] == wide[index]) ++index;
  return index;
}

template <bool is_narrow_first>
Answer compare_mixed(JavaThread* thread, Object* one, Object* other) {
  constexpr size_t piece = bulk_chunk_size / 2;
  Object *narrow = is_narrow_first ? one : other, *wide = is_narrow_first ? other : one;
  const size_t count = std::min(narrow->length, wide->length / 2);
  if (count > piece && thread == nullptr) return declined;
  const auto step = [&](size_t start, size_t size) {
    return count_equal(narrow->elements<uint8_t>() + start, wide->elements<uint16_t>() + start, size);
  };
  const size_t index = count <= piece ? step(0, count) : in_pieces(*thread, count, piece, step, narrow, wide);
  const int32_t difference = index < count
                                 ? narrow->elements<uint8_t>()[index] - wide->elements<uint16_t>()[index]
                                 : narrow->length - wide->length / 2;
  return answer(is_narrow_first ? difference : -difference);
}

// Here and below, the last vector may overlap those before it, which spares a loop over single characters.
[[gnu::target("avx2")]] void widen_characters(const uint8_t* from, uint16_t* to, size_t count) {
  constexpr size_t lanes = sizeof(__m128i), few = lanes / 2;
  if (count >= lanes) {
#pragma GCC unroll 2
    for (size_t index = 0; index < count - lanes; index += lanes)
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + index),
                          _mm256_cvtepu8_epi16(load_half(from + index)));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + count - lanes),
                        _mm256_cvtepu8_epi16(load_half(from + count - lanes)));
  } else if (count >= few) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm_cvtepu8_epi16(_mm_loadu_si64(from)));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + count - few),
                     _mm_cvtepu8_epi16(_mm_loadu_si64(from + count - few)));
  } else {
    std::copy_n(from, count, to);
  }
}

// Here and below, `Wide` is the type of the array that has the wide characters.
template <typename Wide>
Answer inflate(JavaThread* thread, Object* source, int32_t first, Object* target, int32_t start,
               int32_t count) {
  const uint8_t* from = characters_at<uint8_t>(source, first, count);
  uint16_t* to = characters_at<uint16_t, Wide>(target, start, count);
  if (from == nullptr || to == nullptr || source == target) return declined;
  return in_bulk(thread, count, source, target, [&] {
    widen_characters(from, to, count);
    return done;
  });
}

// Stops at the first character above `highest`, and stores nothing for it or after it.
[[gnu::target("avx2")]] size_t narrow_characters(const uint16_t* from, uint8_t* to, size_t count,
                                                 uint16_t highest) {
  constexpr size_t many = sizeof(__m256i), few = sizeof(__m128i) / sizeof(uint16_t);
  const __m256i forbidden = _mm256_set1_epi16(static_cast<int16_t>(~highest));
  size_t index = 0;
  for (; index + many <= count; index += many) {
    const __m256i first = load(from + index), second = load(from + index + many / 2);
    if (_mm256_testz_si256(first | second, forbidden) == 0) break;
    // Packing works within each half of the vectors, which leaves the middle quarters swapped.
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + index),
                        _mm256_permute4x64_epi64(_mm256_packus_epi16(first, second), 0b11'01'10'00));
  }
  while (index < count && count >= few) {
    const size_t start = std::min(index, count - few);
    const __m128i wide = load_half(from + start);
    if (_mm_testz_si128(wide, _mm256_castsi256_si128(forbidden)) == 0) break;
    _mm_storeu_si64(to + start, _mm_packus_epi16(wide, wide));
    index = start + few;
  }
  for (; index < count && from[index] <= highest; ++index) to[index] = from[index];
  return index;
}

// Gives the number of characters that it has encoded.
template <typename Wide, uint16_t highest>
Answer encode(JavaThread* thread, Object* source, int32_t first, Object* target, int32_t start,
              int32_t count) {
  const uint16_t* from = characters_at<uint16_t, Wide>(source, first, count);
  uint8_t* to = characters_at<uint8_t>(target, start, count);
  if (from == nullptr || to == nullptr || source == target) return declined;
  return in_bulk(thread, count, source, target,
                 [&] { return answer(static_cast<int32_t>(narrow_characters(from, to, count, highest))); });
}

// Gives the length, or 0 if a character did not fit.
template <typename Wide>
Answer compress(JavaThread* thread, Object* source, int32_t first, Object* target, int32_t start,
                int32_t count) {
  const Answer encoded = encode<Wide, UINT8_MAX>(thread, source, first, target, start, count);
  return encoded.is_given && encoded.result.as<int32_t>() != count ? answer(0) : encoded;
}

Answer to_bytes(JavaThread& thread, Object* source, int32_t first, int32_t count) {
  if (!has_range(source, first, count) || count > INT32_MAX / 2) return declined;
  Object* bytes = try_new_array(thread, primitive_array_class(Type::byte), 2 * count);
  if (bytes == nullptr) return declined;
  move_bytes(bytes->elements<char>(), source->elements<char>() + first * sizeof(uint16_t), bytes->length);
  return answer(bytes);
}

Answer get_characters(JavaThread* thread, Object* source, int32_t first, int32_t end, Object* target,
                      int32_t start) {
  const int64_t count = int64_t{end} - first;
  const uint16_t* from = characters_at<uint16_t>(source, first, count);
  uint16_t* to = characters_at<uint16_t, uint16_t>(target, start, count);
  if (from == nullptr || to == nullptr) return declined;
  const size_t size = count * sizeof(uint16_t);
  return in_bulk(thread, size, source, target, [&] {
    move_bytes(reinterpret_cast<char*>(to), reinterpret_cast<const char*>(from), size);
    return done;
  });
}

[[gnu::target("avx2")]] bool has_high_bit(const uint8_t* bytes, size_t count) {
  constexpr size_t lanes = sizeof(__m256i), half = lanes / 2;
  if (count < half) {
    // The array's header makes it safe to read what lies before the bytes.
    static_assert(Object::elements_offset >= half);
    return _mm_movemask_epi8(load_half(bytes + count - half)) >> (half - count) != 0;
  }
  if (count < lanes) return _mm_movemask_epi8(load_half(bytes) | load_half(bytes + count - half)) != 0;
  size_t index = 0;
  for (; index + 4 * lanes <= count; index += 4 * lanes) {
    const uint8_t* next = bytes + index;
    if (_mm256_movemask_epi8(load(next) | load(next + lanes) | load(next + 2 * lanes) |
                             load(next + 3 * lanes)) != 0)
      return true;
  }
  __m256i bits = load(bytes + count - lanes);
  for (; index + lanes < count; index += lanes) bits |= load(bytes + index);
  return _mm256_movemask_epi8(bits) != 0;
}

Answer has_negatives(JavaThread* thread, Object* array, int32_t first, int32_t count) {
  if (!has_range(array, first, count)) return declined;
  return in_bulk(thread, count, array, nullptr,
                 [&] { return answer(has_high_bit(array->elements<uint8_t>() + first, count)); });
}

// How many bytes come before the first negative one.
[[gnu::target("avx2")]] size_t count_low_bytes(const uint8_t* bytes, size_t count) {
  constexpr size_t piece = 256, lanes = sizeof(__m256i);
  size_t index = 0;
  while (count - index > piece && !has_high_bit(bytes + index, piece)) index += piece;
  if (count - index <= piece && !has_high_bit(bytes + index, count - index)) return count;
  while (count - index >= lanes && _mm256_movemask_epi8(load(bytes + index)) == 0) index += lanes;
  while (index < count && bytes[index] <= INT8_MAX) ++index;
  return index;
}

Answer count_positives(JavaThread* thread, Object* array, int32_t first, int32_t count) {
  if (!has_range(array, first, count)) return declined;
  return in_bulk(thread, count, array, nullptr, [&] {
    return answer(static_cast<int32_t>(count_low_bytes(array->elements<uint8_t>() + first, count)));
  });
}

constexpr std::string_view narrow = "java/lang/StringLatin1", wide = "java/lang/StringUTF16",
                           coding = "java/lang/StringCoding";

// It came with a compress that says how far it got.
constexpr std::string_view counting_compress = "coderFromArrayLen";

constexpr RoutineEntry entries[] = {
    {narrow, "compareTo", "([B[B)I", with_leaf<compare<uint8_t>>()},
    {wide, "compareTo", "([B[B)I", with_leaf<compare<uint16_t>>()},
    {narrow, "compareToUTF16", "([B[B)I", with_leaf<compare_mixed<true>>()},
    {wide, "compareToLatin1", "([B[B)I", with_leaf<compare_mixed<false>>()},
    {narrow, "inflate", "([BI[CII)V", with_leaf<inflate<uint16_t>>(Type::character)},
    {narrow, "inflate", "([BI[BII)V", with_leaf<inflate<uint8_t>>(Type::byte)},
    {wide, "compress", "([CI[BII)I", with_leaf<encode<uint16_t, UINT8_MAX>>(Type::byte), nullptr,
     counting_compress},
    {wide, "compress", "([BI[BII)I", with_leaf<encode<uint8_t, UINT8_MAX>>(Type::byte), nullptr,
     counting_compress},
    {wide, "compress", "([CI[BII)I", with_leaf<compress<uint16_t>>(Type::byte)},
    {wide, "compress", "([BI[BII)I", with_leaf<compress<uint8_t>>(Type::byte)},
    {wide, "toBytes", "([CII)[B", with_leaf<to_bytes>()},
    {wide, "getChars", "([BII[CI)V", with_leaf<get_characters>(Type::character)},
    {coding, "countPositives", "([BII)I", with_leaf<count_positives>()},
    {coding, "hasNegatives", "([BII)Z", with_leaf<has_negatives>()},
    {coding, "implEncodeISOArray", "([BI[BII)I", with_leaf<encode<uint8_t, UINT8_MAX>>(Type::byte)},
    {coding, "implEncodeAsciiArray", "([CI[BII)I", with_leaf<encode<uint16_t, INT8_MAX>>(Type::byte)},
    {"sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "([CI[BII)I",
     with_leaf<encode<uint16_t, UINT8_MAX>>(Type::byte)},
};

}  // namespace

std::span<const RoutineEntry> string_routines() { return entries; }

}  // namespace fermata::vm::jit
