// The loops behind String, which keeps one byte for each character if it can and two otherwise.
#include <algorithm>
#include <cstring>

#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {
namespace {

Answer equals(JavaThread& thread, const Slot* arguments) {
  auto *one = arguments[0].as<Object*>(), *other = arguments[1].as<Object*>();
  const size_t size = one->length;
  return answer(one->length == other->length && in_bulk(thread, size, one, other, [&] {
                  return std::memcmp(one->elements<char>(), other->elements<char>(), size) == 0;
                }));
}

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

int32_t index_in(Object* text, const void* found) {
  return found != nullptr ? static_cast<int32_t>(static_cast<const char*>(found) - text->elements<char>())
                          : -1;
}

Answer find_character(JavaThread& thread, const Slot* arguments) {
  auto* text = arguments[0].as<Object*>();
  const int64_t first = arguments[2].as<int32_t>(), count = arguments[3].as<int32_t>() - first;
  const auto wanted = arguments[1].as<int32_t>();
  if (!has_range(text, first, count)) return declined;
  return answer(in_bulk(thread, count, text, nullptr, [&] {
    return index_in(text, std::memchr(text->elements<char>() + first, wanted, count));
  }));
}

// memmem takes linear time, but begins by building a table.
Answer find_text(JavaThread& thread, Object* text, int64_t first, int64_t end, Object* wanted,
                 size_t length) {
  constexpr size_t short_text = 256, longest_wanted = 256;
  if (!has_range(text, first, end - first) || length == 0) return declined;
  const std::string_view haystack(text->elements<char>() + first, end - first);
  if (haystack.size() <= short_text) {
    const size_t offset = haystack.find({wanted->elements<char>(), length});
    return answer(offset != std::string_view::npos ? static_cast<int32_t>(first + offset) : -1);
  }
  // Searching is slower than copying, so a text that may move must be shorter than a chunk.
  const size_t whole = text->length;
  if (length > longest_wanted || (haystack.size() > bulk_chunk_size / 8 && whole <= bulk_chunk_size))
    return declined;
  std::array<char, longest_wanted> needle;
  std::memcpy(needle.data(), wanted->elements<char>(), length);
  return answer(in_bulk(thread, haystack.size() > bulk_chunk_size / 8 ? whole : 0, text, nullptr, [&] {
    return index_in(text, memmem(haystack.data(), haystack.size(), needle.data(), length));
  }));
}

Answer find_anywhere(JavaThread& thread, const Slot* arguments) {
  auto *text = arguments[0].as<Object*>(), *wanted = arguments[1].as<Object*>();
  return find_text(thread, text, 0, text->length, wanted, wanted->length);
}

Answer find_from(JavaThread& thread, const Slot* arguments) {
  auto* wanted = arguments[2].as<Object*>();
  if (!has_range(wanted, 0, arguments[3].as<int32_t>())) return declined;
  return find_text(thread, arguments[0].as<Object*>(), arguments[4].as<int32_t>(), arguments[1].as<int32_t>(),
                   wanted, arguments[3].as<int32_t>());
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

// An array of either kind may hold wide characters.
template <typename Character>
Character* characters_at(Object* array, int64_t first, int64_t count) {
  if (array == nullptr) return nullptr;
  const int64_t room =
      (int64_t{array->length} << array->klass()->element_shift) / static_cast<int64_t>(sizeof(Character));
  return (first | count) >= 0 && first + count <= room ? array->elements<Character>() + first : nullptr;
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

constexpr std::string_view narrow = "java/lang/StringLatin1", wide = "java/lang/StringUTF16";

constexpr RoutineEntry entries[] = {
    {narrow, "equals", "([B[B)Z", equals},
    {narrow, "compareTo", "([B[B)I", compare<uint8_t>},
    {wide, "compareTo", "([B[B)I", compare<uint16_t>},
    {narrow, "indexOfChar", "([BIII)I", find_character},
    {narrow, "indexOf", "([B[B)I", find_anywhere},
    {narrow, "indexOf", "([BI[BII)I", find_from},
    {narrow, "inflate", "([BI[CII)V", convert<uint8_t, uint16_t>},
    {narrow, "inflate", "([BI[BII)V", convert<uint8_t, uint16_t>},
    {wide, "compress", "([CI[BII)I", convert<uint16_t, uint8_t>},
    {wide, "compress", "([BI[BII)I", convert<uint16_t, uint8_t>},
    {"java/lang/StringCoding", "hasNegatives", "([BII)Z", has_negatives},
};

}  // namespace

std::span<const RoutineEntry> string_routines() { return entries; }

}  // namespace fermata::vm::jit
