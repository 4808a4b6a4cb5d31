// Searches for all markers at once: a vector compare of each one's first and last byte finds the few
// places that deserve a full comparison.
#include "log/markers.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace fermata::report {
namespace {

// In the order of Marker.
constexpr std::array<std::string_view, static_cast<size_t>(Marker::none)> words = {
    "Safepoint",
    "Total time for which",
    "Entering safepoint region:",
    "Application time:",
    "# ",
    "Last to arrive:",
    "[  ",
    "VM operations coalesced",
    "Reaching safepoint:",
    "Stopping threads took"};
constexpr size_t longest_word = 26;
constexpr auto each_word = std::make_index_sequence<words.size()>();

template <size_t... Index>
[[gnu::always_inline]] inline MarkerMatch match_at(std::string_view text, size_t at,
                                                   std::index_sequence<Index...>) {
  static_assert(((words[Index].size() <= longest_word) && ...));
  MarkerMatch match{Marker::none, at, at};
  (void)((text[at] == words[Index][0] && text.size() - at >= words[Index].size() &&
          std::memcmp(&text[at], words[Index].data(), words[Index].size()) == 0 &&
          (match = {static_cast<Marker>(Index), at, at + words[Index].size()}, true)) ||
         ...);
  return match;
}

// Sets each byte of `hits` at which the word may begin.
template <typename Vector>
[[gnu::always_inline]] inline void mark_candidates(const char* text, std::string_view word, Vector& hits) {
  Vector first;
  Vector last;
  std::memcpy(&first, text, sizeof first);
  std::memcpy(&last, text + word.size() - 1, sizeof last);
  hits |= (first == static_cast<int8_t>(word.front())) & (last == static_cast<int8_t>(word.back()));
}

template <typename Vector, size_t... Index>
[[gnu::always_inline]] inline MarkerMatch search(std::string_view text, size_t at,
                                                 std::index_sequence<Index...>) {
  constexpr bool low_byte_first = std::endian::native == std::endian::little;
  for (; low_byte_first && at + sizeof(Vector) + longest_word <= text.size(); at += sizeof(Vector)) {
    Vector hits{};
    (mark_candidates(&text[at], words[Index], hits), ...);
    std::array<uint64_t, sizeof(Vector) / 8> lanes;
    std::memcpy(lanes.data(), &hits, sizeof hits);
    uint64_t any = 0;
#pragma GCC unroll 4
    for (const uint64_t lane : lanes) any |= lane;
    if (any == 0) continue;
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      for (uint64_t bits = lanes[lane] & 0x0101010101010101; bits != 0; bits &= bits - 1) {
        const MarkerMatch match = match_at(text, at + 8 * lane + std::countr_zero(bits) / 8, each_word);
        if (match.marker != Marker::none) return match;
      }
    }
  }
  for (; at < text.size(); ++at) {
    const MarkerMatch match = match_at(text, at, each_word);
    if (match.marker != Marker::none) return match;
  }
  return {Marker::none, at, at};
}

using Bytes16 [[gnu::vector_size(16)]] = int8_t;

#ifdef __x86_64__
using Bytes32 [[gnu::vector_size(32)]] = int8_t;

[[gnu::target("avx2")]] MarkerMatch search_with_avx2(std::string_view text, size_t from) {
  return search<Bytes32>(text, from, each_word);
}
#endif

}  // namespace

MarkerMatch find_marker(std::string_view text, size_t from) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return search_with_avx2(text, from);
#endif
  return search<Bytes16>(text, from, each_word);
}

bool ends_within_marker(std::string_view text) {
  constexpr size_t shortest_telling = 4;
  for (const std::string_view word :
       {std::string_view("Safepoint "), words[static_cast<size_t>(Marker::stopped)]}) {
    for (size_t length = shortest_telling; length <= word.size(); ++length)
      if (text.ends_with(word.substr(0, length))) return true;
  }
  return false;
}

}  // namespace fermata::report
