// Searches for all markers at once: a vector compare of each one's first and last byte finds the few
// places that deserve a full comparison.
#include "formats/markers.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "text/search.hpp"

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
    "[ ",
    "VM operations coalesced",
    "Reaching safepoint:",
    "threads were stopped:",
    "Stopping threads took",
    "GC(",
    "Allocation Stall (",
    "java.lang.OutOfMemoryError",
    "[GC",
    "[Full GC",
    "secs]",
    "[Eden:",
    "[Pause ",
    "[Concurrent cleanup"};
constexpr size_t longest_word = 26;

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

// Each word's first and last byte, repeated across a vector. Were these known to the compiler, it would
// build them all anew on every call.
struct Ends {
  alignas(32) char first[32];
  alignas(32) char last[32];
};
const std::array<Ends, words.size()> ends = []() noexcept {
  std::array<Ends, words.size()> result{};
  for (size_t index = 0; index < words.size(); ++index) {
    std::memset(result[index].first, words[index].front(), sizeof Ends::first);
    std::memset(result[index].last, words[index].back(), sizeof Ends::last);
  }
  return result;
}();

// Sets each byte of `hits` at which a word may begin.
template <typename Vector>
[[gnu::always_inline]] inline void mark_candidates(const char* text, size_t word, Vector& hits) {
  Vector first, last, wanted_first, wanted_last;
  std::memcpy(&first, text, sizeof first);
  std::memcpy(&last, text + words[word].size() - 1, sizeof last);
  std::memcpy(&wanted_first, ends[word].first, sizeof first);
  std::memcpy(&wanted_last, ends[word].last, sizeof last);
  hits |= (first == wanted_first) & (last == wanted_last);
}

template <typename Vector, size_t... Index>
[[gnu::always_inline]] inline MarkerMatch search(std::string_view text, size_t at, size_t readable,
                                                 std::index_sequence<Index...> each_word) {
  constexpr bool low_byte_first = std::endian::native == std::endian::little;
  for (; low_byte_first && at < text.size() && at + sizeof(Vector) + longest_word <= readable;
       at += sizeof(Vector)) {
    Vector hits{};
    (mark_candidates(&text[at], Index, hits), ...);
    std::array<uint64_t, sizeof(Vector) / 8> lanes;
    std::memcpy(lanes.data(), &hits, sizeof hits);
    uint64_t any = 0;
#pragma GCC unroll 4
    for (const uint64_t lane : lanes) any |= lane;
    if (any == 0) continue;
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      for (uint64_t bits = lanes[lane] & 0x0101010101010101; bits != 0; bits &= bits - 1) {
        const size_t candidate = at + 8 * lane + std::countr_zero(bits) / 8;
        if (candidate >= text.size()) break;
        const MarkerMatch match = match_at(text, candidate, each_word);
        if (match.marker != Marker::none) return match;
      }
    }
  }
  for (; at < text.size(); ++at) {
    const MarkerMatch match = match_at(text, at, each_word);
    if (match.marker != Marker::none) return match;
  }
  return {Marker::none, text.size(), text.size()};
}

#ifdef __x86_64__
using Bytes32 [[gnu::vector_size(32)]] = int8_t;

template <size_t Count>
[[gnu::target("avx2")]] MarkerMatch search_with_avx2(std::string_view text, size_t from, size_t readable) {
  return search<Bytes32>(text, from, readable, std::make_index_sequence<Count>());
}
#endif

template <Marker End>
MarkerMatch search_for_markers_before(std::string_view text, size_t from, size_t readable) {
  constexpr auto count = static_cast<size_t>(End);
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return search_with_avx2<count>(text, from, readable);
#endif
  return search<Bytes16>(text, from, readable, std::make_index_sequence<count>());
}

}  // namespace

MarkerMatch find_marker(std::string_view line, size_t from, size_t readable) {
  return search_for_markers_before<Marker::none>(line, from, readable);
}

MarkerMatch find_safepoint_marker(std::string_view line, size_t from, size_t readable) {
  return search_for_markers_before<Marker::late_thread>(line, from, readable);
}

bool ends_within_marker(std::string_view text) {
  constexpr size_t shortest_telling = 4;
  for (const std::string_view word :
       {std::string_view("Safepoint "), words[static_cast<size_t>(Marker::stopped)]}) {
    for (size_t length = shortest_telling; length <= word.size(); ++length)
      if (text.ends_with(word.substr(0, length))) return true;
  }
  // Or sooner, in a line that has only its decorators, such as "[1.2s][info][safepoint] S".
  const std::string_view line = text.substr(text.rfind('\n') + 1);
  if (line.size() < 2 || line[0] != '[' || line[1] < '0' || line[1] > '9') return false;
  const size_t decorators_end = line.find("] ");
  return decorators_end == line.npos ||
         words[static_cast<size_t>(Marker::safepoint)].starts_with(line.substr(decorators_end + 2));
}

}  // namespace fermata::report
