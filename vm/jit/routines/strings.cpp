// Comparing and converting the characters of String, which keeps one byte for each if it can and two
// otherwise.
#include <immintrin.h>

#include <algorithm>
#include <cstring>

#include "jit/routines/pieces.hpp"
#include "jit/routines/routine.hpp"
#include "objects/core_classes.hpp"

namespace fermata::vm::jit {
namespace {

template <typename Character>
Answer compare(JavaThread& thread, const Slot* arguments) {
  auto *one = arguments[0].as<Object*>(), *other = arguments[1].as<Object*>();
  const size_t size = std::min(one->length, other->length);
  return answer(in_bulk(thread, size, one, other, [&] {
    const size_t offset = find_difference(one->elements<char>(), other->elements<char>(), size),
                 index = offset / sizeof(Character);
    return offset < size ? one->elements<Character>()[index] - other->elements<Character>()[index]
                         : (one->length - other->length) / static_cast<int32_t>(sizeof(Character));
  }));
}

[[gnu::target("avx2")]] size_t count_equal(const uint8_t* narrow, const uint16_t* wide, size_t count) {
  constexpr size_t lanes = sizeof(__m256i) / sizeof(uint16_t);
  size_t index = 0;
  for (; index + lanes <= count; index += lanes) {
    const __m256i equal = _mm256_cmpeq_epi16(
        _mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(narrow + index))),
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(wide + index)));
    if (const uint32_t differing = ~_mm256_movemask_epi8(equal); differing != 0)
      return index + std::countr_zero(differing) / sizeof(uint16_t);
  }
  while (index < count && narrow[index] == wide[index]) ++index;
  return index;
}

template <bool is_narrow_first>
Answer compare_mixed(JavaThread& thread, const Slot* arguments) {
  auto *narrow = arguments[is_narrow_first ? 0 : 1].as<Object*>(),
       *wide = arguments[is_narrow_first ? 1 : 0].as<Object*>();
  const size_t count = std::min(narrow->length, wide->length / 2);
  const size_t index = in_pieces(
      thread, count, bulk_chunk_size / 2,
      [&](size_t start, size_t size) {
        return count_equal(narrow->elements<uint8_t>() + start, wide->elements<uint16_t>() + start, size);
      },
      narrow, wide);
  const int32_t difference = index < count
                                 ? narrow->elements<uint8_t>()[index] - wide->elements<uint16_t>()[index]
                                 : narrow->length - wide->length / 2;
  return answer(is_narrow_first ? difference : -difference);
}

// Returns the union of the bits that it has read.
template <typename From, typename To>
[[gnu::target("avx2")]] From convert_characters(const From* __restrict from, To* __restrict to,
                                                size_t count) {
  From bits = 0;
  for (size_t index = 0; index < count; ++index) {
    bits |= from[index];
    to[index] = static_cast<To>(from[index]);
  }
  return bits;
}

// Gives the length, or 0 if a character did not fit; the callers then drop the target.
template <typename From, typename To>
Answer convert(JavaThread& thread, const Slot* arguments) {
  auto *source = arguments[0].as<Object*>(), *target = arguments[2].as<Object*>();
  const auto count = arguments[4].as<int32_t>();
  const From* from = characters_at<From>(source, arguments[1].as<int32_t>(), count);
  To* to = characters_at<To>(target, arguments[3].as<int32_t>(), count);
  if (from == nullptr || to == nullptr || source == target) return declined;
  return answer(in_bulk(thread, count, source, target, [&] { return convert_characters(from, to, count); }) <=
                        UINT8_MAX
                    ? count
                    : 0);
}

// Stops at the first character above `highest`, and stores nothing for it or after it.
[[gnu::target("avx2")]] size_t narrow_characters(const uint16_t* from, uint8_t* to, size_t count,
                                                 uint16_t highest) {
  constexpr size_t lanes = sizeof(__m256i) / sizeof(uint16_t);
  const __m256i forbidden = _mm256_set1_epi16(static_cast<int16_t>(~highest));
  size_t index = 0;
  for (; index + lanes <= count; index += lanes) {
    const __m256i wide = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + index));
    if (_mm256_testz_si256(wide, forbidden) == 0) break;
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + index),
                     _mm_packus_epi16(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1)));
  }
  for (; index < count && from[index] <= highest; ++index) to[index] = from[index];
  return index;
}

// Gives the number of characters that it has encoded.
template <uint16_t highest>
Answer encode(JavaThread& thread, const Slot* arguments) {
  auto *source = arguments[0].as<Object*>(), *target = arguments[2].as<Object*>();
  const auto from = arguments[1].as<int32_t>(), to = arguments[3].as<int32_t>(),
             count = arguments[4].as<int32_t>();
  if (characters_at<uint16_t>(source, from, count) == nullptr || !has_range(target, to, count) ||
      source == target)
    return declined;
  return answer(static_cast<int32_t>(in_pieces(
      thread, count, bulk_chunk_size / 2,
      [&](size_t start, size_t size) {
        return narrow_characters(source->elements<uint16_t>() + from + start,
                                 target->elements<uint8_t>() + to + start, size, highest);
      },
      source, target)));
}

Answer to_bytes(JavaThread& thread, const Slot* arguments) {
  auto* source = arguments[0].as<Object*>();
  const auto first = arguments[1].as<int32_t>(), count = arguments[2].as<int32_t>();
  if (!has_range(source, first, count) || count > INT32_MAX / 2) return declined;
  Object* bytes = try_new_array(thread, primitive_array_class(Type::byte), 2 * count);
  if (bytes == nullptr) return declined;
  std::memcpy(bytes->elements<char>(), source->elements<uint16_t>() + first, bytes->length);
  return answer(bytes);
}

Answer get_characters(JavaThread& thread, const Slot* arguments) {
  auto *source = arguments[0].as<Object*>(), *target = arguments[3].as<Object*>();
  const int64_t first = arguments[1].as<int32_t>(), count = arguments[2].as<int32_t>() - first;
  const uint16_t* from = characters_at<uint16_t>(source, first, count);
  uint16_t* to = characters_at<uint16_t>(target, arguments[4].as<int32_t>(), count);
  if (from == nullptr || to == nullptr) return declined;
  const size_t size = count * sizeof(uint16_t);
  in_bulk(thread, size, source, target, [&] { std::memcpy(to, from, size); });
  return done;
}

[[gnu::target("avx2")]] bool has_high_bit(const uint8_t* bytes, size_t count) {
  constexpr size_t block = 512;
  uint8_t bits = 0;
  for (size_t start = 0; start < count && bits <= INT8_MAX; start += block) {
    for (size_t index = start; index < std::min(count, start + block); ++index) bits |= bytes[index];
  }
  return bits > INT8_MAX;
}

Answer has_negatives(JavaThread& thread, const Slot* arguments) {
  auto* array = arguments[0].as<Object*>();
  const auto count = arguments[2].as<int32_t>();
  const uint8_t* bytes = characters_at<uint8_t>(array, arguments[1].as<int32_t>(), count);
  return bytes != nullptr
             ? answer(in_bulk(thread, count, array, nullptr, [&] { return has_high_bit(bytes, count); }))
             : declined;
}

constexpr std::string_view narrow = "java/lang/StringLatin1", wide = "java/lang/StringUTF16",
                           coding = "java/lang/StringCoding";

constexpr RoutineEntry entries[] = {
    {narrow, "compareTo", "([B[B)I", compare<uint8_t>},
    {wide, "compareTo", "([B[B)I", compare<uint16_t>},
    {narrow, "compareToUTF16", "([B[B)I", compare_mixed<true>},
    {wide, "compareToLatin1", "([B[B)I", compare_mixed<false>},
    {narrow, "inflate", "([BI[CII)V", convert<uint8_t, uint16_t>},
    {narrow, "inflate", "([BI[BII)V", convert<uint8_t, uint16_t>},
    {wide, "compress", "([CI[BII)I", convert<uint16_t, uint8_t>},
    {wide, "compress", "([BI[BII)I", convert<uint16_t, uint8_t>},
    {wide, "toBytes", "([CII)[B", to_bytes},
    {wide, "getChars", "([BII[CI)V", get_characters},
    {coding, "hasNegatives", "([BII)Z", has_negatives},
    {coding, "implEncodeISOArray", "([BI[BII)I", encode<UINT8_MAX>},
    {coding, "implEncodeAsciiArray", "([CI[BII)I", encode<INT8_MAX>},
    {"sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "([CI[BII)I", encode<UINT8_MAX>},
};

}  // namespace

std::span<const RoutineEntry> string_routines() { return entries; }

}  // namespace fermata::vm::jit
