// String.indexOf, for each pair of widths that the text and what is wanted can have.
//
// Vectors find the places where both the first and the last wanted character match, and only those are
// compared in full. That can be every place, so the search polls by the work done and not by the distance.
#include <immintrin.h>

#include <cstring>

#include "jit/callbacks/byte_runs.hpp"
#include "jit/routines/leaves.hpp"
#include "jit/routines/pieces.hpp"

namespace fermata::vm::jit {
namespace {

// Roughly in cycles.
constexpr int64_t work_between_polls = 4000, work_of_vector = 4, work_of_candidate = 20;
// One comparison in full has no poll.
constexpr int64_t longest_wanted = 4096;

// Of a mask with a bit for each byte, those that begin a character.
template <typename Character>
constexpr uint32_t lowest_bytes = sizeof(Character) == 1 ? UINT32_MAX : 0x5555'5555;

// Ones in each character that is `wanted`.
template <typename Character>
[[gnu::target("avx2"), gnu::always_inline]] inline __m256i matches_at(const Character* text,
                                                                      Character wanted) {
  using Vector [[gnu::vector_size(32)]] = Character;
  Vector characters;
  std::memcpy(&characters, text, sizeof characters);
  return reinterpret_cast<__m256i>(characters == wanted);
}

// A bit for the lowest byte of each character, among the `size` bytes at `text`, that is `first` and has
// `last` at `distance` after it. A short load begins early and not at `text`, which is safe because 16 bytes
// of header precede the elements of an array.
template <typename Character>
[[gnu::target("avx2"), gnu::always_inline]] inline uint32_t candidates_in_half(const Character* text,
                                                                               size_t size, size_t distance,
                                                                               Character first,
                                                                               Character last) {
  static_assert(Object::elements_offset >= sizeof(__m128i));
  using Vector [[gnu::vector_size(16)]] = Character;
  const size_t excess = sizeof(Vector) - size;
  Vector starts, ends;
  std::memcpy(&starts, text - excess / sizeof(Character), sizeof starts);
  std::memcpy(&ends, text - excess / sizeof(Character) + distance, sizeof ends);
  return _mm_movemask_epi8(reinterpret_cast<__m128i>((starts == first) & (ends == last))) >> excess;
}

// The same for up to 32 bytes.
template <typename Character>
[[gnu::target("avx2"), gnu::always_inline]] inline uint32_t candidates_at(const Character* text, size_t size,
                                                                          size_t distance, Character first,
                                                                          Character last) {
  constexpr size_t half = sizeof(__m128i);
  if (size <= half) return candidates_in_half(text, size, distance, first, last) & lowest_bytes<Character>;
  if (size < sizeof(__m256i)) {
    return (candidates_in_half(text, half, distance, first, last) |
            candidates_in_half(text + half / sizeof(Character), size - half, distance, first, last) << half) &
           lowest_bytes<Character>;
  }
  using Vector [[gnu::vector_size(32)]] = Character;
  Vector starts, ends;
  std::memcpy(&starts, text, sizeof starts);
  std::memcpy(&ends, text + distance, sizeof ends);
  return _mm256_movemask_epi8(reinterpret_cast<__m256i>((starts == first) & (ends == last))) &
         lowest_bytes<Character>;
}

template <typename Character, typename Wanted>
[[gnu::target("avx2"), gnu::always_inline]] inline size_t count_equal(const Character* text,
                                                                      const Wanted* wanted, size_t length) {
  if constexpr (sizeof(Character) == sizeof(Wanted)) {
    return find_difference(reinterpret_cast<const char*>(text), reinterpret_cast<const char*>(wanted),
                           length * sizeof(Wanted)) /
           sizeof(Wanted);
  } else {
    return std::mismatch(text, text + length, wanted).first - text;
  }
}

struct Progress {
  size_t place;
  bool is_found;
};

// Tries the places from `place` to before `end`, until a poll is due.
template <typename Character, typename Wanted>
[[gnu::target("avx2")]] Progress scan(const Character* text, size_t place, size_t end, const Wanted* wanted,
                                      size_t length) {
  constexpr size_t lanes = sizeof(__m256i) / sizeof(Character), longest_run = 256 * lanes;
  const Character first = wanted[0], last = wanted[length - 1];
  for (int64_t work = 0; place < end && work < work_between_polls;) {
    const size_t size = std::min(end - place, lanes) * sizeof(Character);
    uint32_t bits = 0;
    if (size == sizeof(__m256i)) {
      const size_t start = place, stop = std::min(end, place + longest_run) - lanes;
      while ((bits = candidates_at(text + place, sizeof(__m256i), length - 1, first, last)) == 0 &&
             place + lanes <= stop)
        place += lanes;
      work += static_cast<int64_t>((place - start) / lanes + 1) * work_of_vector;
    } else {
      bits = candidates_at(text + place, size, length - 1, first, last);
    }
    for (; bits != 0; bits &= bits - 1) {
      const size_t candidate = place + std::countr_zero(bits) / sizeof(Character);
      const size_t equal = length <= 2 ? length : count_equal(text + candidate, wanted, length);
      work += work_of_candidate + static_cast<int64_t>(equal);
      if (equal == length) return {candidate, true};
      if (work >= work_between_polls) return {candidate + 1, false};
    }
    place += size / sizeof(Character);
  }
  return {place, false};
}

// Out of line, so that a short search need not save the registers that this takes.
template <typename Character, typename Wanted>
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten, gnu::noinline]] Answer find_by_scanning(
    JavaThread* thread, Object* text, size_t place, size_t end, Object* wanted, size_t length) {
  for (;; poll_keeping(*thread, text, wanted)) {
    const Progress progress =
        scan(text->elements<Character>(), place, end, wanted->elements<Wanted>(), length);
    if (progress.is_found) return answer(static_cast<int32_t>(progress.place));
    place = progress.place;
    if (place == end) return answer(-1);
    if (thread == nullptr) return declined;
  }
}

// For up to one vector of places, and a few wanted characters. Asking for the middle one too is cheaper here
// than a comparison in vain.
template <typename Character>
[[gnu::target("avx2")]] int32_t find_nearby(const Character* text, int32_t first, size_t places,
                                            const Character* wanted, size_t length) {
  const Character* start = text + first;
  const size_t size = places * sizeof(Character), middle = length / 2;
  uint32_t bits = 0;
  if (size <= sizeof(__m128i)) {
    bits = candidates_at(start, size, length - 1, wanted[0], wanted[length - 1]);
  } else {
    // The vector ends with the last place, and begins at most in the header.
    const auto at = [&](size_t distance) {
      return start + places + distance - sizeof(__m256i) / sizeof(Character);
    };
    const __m256i all = matches_at(at(0), wanted[0]) & matches_at(at(middle), wanted[middle]) &
                        matches_at(at(length - 1), wanted[length - 1]);
    bits = static_cast<uint32_t>(_mm256_movemask_epi8(all)) >> (sizeof(__m256i) - size) &
           lowest_bytes<Character>;
  }
  for (; bits != 0; bits &= bits - 1) {
    const int32_t candidate = first + std::countr_zero(bits) / sizeof(Character);
    if (are_equal_short_runs(reinterpret_cast<const char*>(text + candidate),
                             reinterpret_cast<const char*>(wanted), length * sizeof(Character)))
      return candidate;
  }
  return -1;
}

template <typename Character, typename Wanted>
Answer find_from(JavaThread* thread, Object* text, int32_t end, Object* wanted, int32_t length,
                 int32_t first) {
  if (length <= 0 || length > longest_wanted || characters_at<Wanted>(wanted, 0, length) == nullptr ||
      characters_at<Character>(text, first, int64_t{end} - first) == nullptr)
    return declined;
  const int32_t places = end - first - length + 1;
  if (places <= 0) return answer(-1);
  if constexpr (std::is_same_v<Character, Wanted>) {
    constexpr int32_t lanes = sizeof(__m256i) / sizeof(Character);
    if (places <= lanes && length <= lanes)
      return answer(
          find_nearby(text->elements<Character>(), first, places, wanted->elements<Wanted>(), length));
  }
  return find_by_scanning<Character, Wanted>(thread, text, first, first + places, wanted, length);
}

template <typename Character, typename Wanted>
Answer find_anywhere(JavaThread* thread, Object* text, Object* wanted) {
  if (text == nullptr || wanted == nullptr) return declined;
  return find_from<Character, Wanted>(thread, text, text->length / sizeof(Character), wanted,
                                      wanted->length / sizeof(Wanted), 0);
}

// The index of the character from `place` to before `end`, or -1. The last vector may overlap those before
// it.
template <typename Character>
[[gnu::target("avx2")]] int32_t index_of(const Character* text, size_t place, size_t end, Character wanted) {
  constexpr size_t lanes = sizeof(__m256i) / sizeof(Character);
  uint32_t bits = 0;
  if (end - place < lanes) {
    bits = candidates_at(text + place, (end - place) * sizeof(Character), 0, wanted, wanted);
  } else {
    for (; place + 4 * lanes < end; place += 4 * lanes) {
      const Character* next = text + place;
      if (_mm256_movemask_epi8(matches_at(next, wanted) | matches_at(next + lanes, wanted) |
                               matches_at(next + 2 * lanes, wanted) | matches_at(next + 3 * lanes, wanted)) !=
          0)
        break;
    }
    while (place + lanes < end && (bits = _mm256_movemask_epi8(matches_at(text + place, wanted))) == 0)
      place += lanes;
    if (bits == 0) {
      place = end - lanes;
      bits = _mm256_movemask_epi8(matches_at(text + place, wanted));
    }
  }
  return bits != 0 ? static_cast<int32_t>(place + std::countr_zero(bits) / sizeof(Character)) : -1;
}

template <typename Character>
Answer find_character(JavaThread* thread, Object* text, uint32_t wanted, int32_t first, int32_t end) {
  const int64_t count = int64_t{end} - first;
  if (characters_at<Character>(text, first, count) == nullptr ||
      wanted > std::numeric_limits<Character>::max())
    return declined;
  return in_bulk(thread, count * sizeof(Character), text, nullptr, [&] {
    return answer(index_of(text->elements<Character>(), first, end, static_cast<Character>(wanted)));
  });
}

constexpr std::string_view narrow = "java/lang/StringLatin1", wide = "java/lang/StringUTF16";

constexpr RoutineEntry entries[] = {
    {narrow, "indexOfChar", "([BIII)I", with_leaf<find_character<uint8_t>>()},
    {narrow, "indexOf", "([B[B)I", with_leaf<find_anywhere<uint8_t, uint8_t>>()},
    {narrow, "indexOf", "([BI[BII)I", with_leaf<find_from<uint8_t, uint8_t>>()},
    {wide, "indexOfChar", "([BIII)I", with_leaf<find_character<uint16_t>>()},
    {wide, "indexOf", "([B[B)I", with_leaf<find_anywhere<uint16_t, uint16_t>>()},
    {wide, "indexOf", "([BI[BII)I", with_leaf<find_from<uint16_t, uint16_t>>()},
    {wide, "indexOfLatin1", "([B[B)I", with_leaf<find_anywhere<uint16_t, uint8_t>>()},
    {wide, "indexOfLatin1", "([BI[BII)I", with_leaf<find_from<uint16_t, uint8_t>>()},
};

}  // namespace

std::span<const RoutineEntry> search_routines() { return entries; }

}  // namespace fermata::vm::jit
