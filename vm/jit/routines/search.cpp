// String.indexOf, for each pair of widths that the text and what is wanted can have.
//
// Vectors find the places where both the first and the last wanted character match, and only those are
// compared in full. That can be every place, so the search polls by the work done and not by the distance.
#include <immintrin.h>

#include <cstring>

#include "jit/routines/pieces.hpp"
#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {
namespace {

// Roughly in cycles.
constexpr int64_t work_between_polls = 4000, work_of_vector = 4, work_of_candidate = 20;
// One comparison in full has no poll.
constexpr int64_t longest_wanted = 4096;

// A bit for the lowest byte of each character, among the `size` bytes at `text`, that is `first` and has
// `last` at `distance` after it. The size is 32, or at most 16. A short load begins early and not at `text`,
// which is safe because 16 bytes of header precede the elements of an array.
template <typename Character>
[[gnu::target("avx2"), gnu::always_inline]] inline uint32_t candidates_at(const Character* text, size_t size,
                                                                          size_t distance, Character first,
                                                                          Character last) {
  static_assert(Object::elements_offset >= sizeof(__m128i));
  constexpr uint32_t lowest_bytes = sizeof(Character) == 1 ? UINT32_MAX : 0x5555'5555;
  if (size == sizeof(__m256i)) {
    using Vector [[gnu::vector_size(32)]] = Character;
    Vector starts, ends;
    std::memcpy(&starts, text, sizeof starts);
    std::memcpy(&ends, text + distance, sizeof ends);
    return _mm256_movemask_epi8(reinterpret_cast<__m256i>((starts == first) & (ends == last))) & lowest_bytes;
  }
  using Vector [[gnu::vector_size(16)]] = Character;
  const size_t excess = sizeof(Vector) - size;
  Vector starts, ends;
  std::memcpy(&starts, text - excess / sizeof(Character), sizeof starts);
  std::memcpy(&ends, text - excess / sizeof(Character) + distance, sizeof ends);
  return _mm_movemask_epi8(reinterpret_cast<__m128i>((starts == first) & (ends == last))) >> excess &
         lowest_bytes;
}

template <typename Character, typename Wanted>
size_t count_equal(const Character* text, const Wanted* wanted, size_t length) {
  if (sizeof(Character) == sizeof(Wanted) && length >= sizeof(uint64_t)) {
    return find_difference(reinterpret_cast<const char*>(text), reinterpret_cast<const char*>(wanted),
                           length * sizeof(Wanted)) /
           sizeof(Wanted);
  }
  return std::mismatch(text, text + length, wanted).first - text;
}

struct Progress {
  size_t place;
  bool is_found;
};

// Tries the places from `place` to before `end`, until a poll is due.
template <typename Character, typename Wanted>
[[gnu::target("avx2"), gnu::always_inline]] inline Progress scan(const Character* text, size_t place,
                                                                 size_t end, const Wanted* wanted,
                                                                 size_t length) {
  constexpr size_t lanes = sizeof(__m256i) / sizeof(Character), longest_run = 256 * lanes;
  const Character first = wanted[0], last = wanted[length - 1];
  for (int64_t work = 0; place < end && work < work_between_polls;) {
    size_t size = sizeof(__m256i);
    uint32_t bits = 0;
    if (end - place >= lanes) {
      const size_t start = place, stop = std::min(end, place + longest_run) - lanes;
      while ((bits = candidates_at(text + place, size, length - 1, first, last)) == 0 &&
             place + lanes <= stop)
        place += lanes;
      work += static_cast<int64_t>((place - start) / lanes + 1) * work_of_vector;
    } else {
      size = std::min((end - place) * sizeof(Character), sizeof(__m128i));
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

// `wanted()` gives the address of what is wanted, which may lie in `holder`.
template <typename Character, typename Address>
[[gnu::target("avx2"), gnu::always_inline]] inline Answer find(JavaThread& thread, Object* text,
                                                               int64_t first, int64_t end, Object*& holder,
                                                               Address wanted, int64_t length) {
  if (characters_at<Character>(text, first, end - first) == nullptr) return declined;
  const size_t places_end = std::max(first, end - length + 1);
  for (size_t place = first;; poll_keeping(thread, text, holder)) {
    const Progress progress = scan(text->elements<Character>(), place, places_end, wanted(), length);
    if (progress.is_found) return answer(static_cast<int32_t>(progress.place));
    place = progress.place;
    if (place == places_end) return answer(-1);
  }
}

template <typename Character, typename Wanted>
[[gnu::target("avx2")]] Answer find_text(JavaThread& thread, Object* text, int64_t first, int64_t end,
                                         Object* wanted, int64_t length) {
  if (length == 0 || length > longest_wanted || characters_at<Wanted>(wanted, 0, length) == nullptr)
    return declined;
  return find<Character>(
      thread, text, first, end, wanted, [&] { return wanted->elements<Wanted>(); }, length);
}

template <typename Character, typename Wanted>
Answer find_anywhere(JavaThread& thread, const Slot* arguments) {
  auto *text = arguments[0].as<Object*>(), *wanted = arguments[1].as<Object*>();
  if (text == nullptr || wanted == nullptr) return declined;
  return find_text<Character, Wanted>(thread, text, 0, text->length / int64_t{sizeof(Character)}, wanted,
                                      wanted->length / int64_t{sizeof(Wanted)});
}

template <typename Character, typename Wanted>
Answer find_from(JavaThread& thread, const Slot* arguments) {
  return find_text<Character, Wanted>(thread, arguments[0].as<Object*>(), arguments[4].as<int32_t>(),
                                      arguments[1].as<int32_t>(), arguments[2].as<Object*>(),
                                      arguments[3].as<int32_t>());
}

[[gnu::target("avx2")]] Answer find_wide_character(JavaThread& thread, const Slot* arguments) {
  if (arguments[1].as<uint32_t>() > UINT16_MAX) return declined;
  const auto wanted = arguments[1].as<uint16_t>();
  Object* no_holder = nullptr;
  return find<uint16_t>(
      thread, arguments[0].as<Object*>(), arguments[2].as<int32_t>(), arguments[3].as<int32_t>(), no_holder,
      [&] { return &wanted; }, 1);
}

Answer find_narrow_character(JavaThread& thread, const Slot* arguments) {
  auto* text = arguments[0].as<Object*>();
  const int64_t first = arguments[2].as<int32_t>(), count = arguments[3].as<int32_t>() - first;
  const auto wanted = arguments[1].as<int32_t>();
  if (!has_range(text, first, count)) return declined;
  return answer(in_bulk(thread, count, text, nullptr, [&] {
    const char* start = text->elements<char>();
    const auto* found = static_cast<const char*>(std::memchr(start + first, wanted, count));
    return found != nullptr ? static_cast<int32_t>(found - start) : -1;
  }));
}

constexpr std::string_view narrow = "java/lang/StringLatin1", wide = "java/lang/StringUTF16";

constexpr RoutineEntry entries[] = {
    {narrow, "indexOfChar", "([BIII)I", find_narrow_character},
    {narrow, "indexOf", "([B[B)I", find_anywhere<uint8_t, uint8_t>},
    {narrow, "indexOf", "([BI[BII)I", find_from<uint8_t, uint8_t>},
    {wide, "indexOfChar", "([BIII)I", find_wide_character},
    {wide, "indexOf", "([B[B)I", find_anywhere<uint16_t, uint16_t>},
    {wide, "indexOf", "([BI[BII)I", find_from<uint16_t, uint16_t>},
    {wide, "indexOfLatin1", "([B[B)I", find_anywhere<uint16_t, uint8_t>},
    {wide, "indexOfLatin1", "([BI[BII)I", find_from<uint16_t, uint8_t>},
};

}  // namespace

std::span<const RoutineEntry> search_routines() { return entries; }

}  // namespace fermata::vm::jit
