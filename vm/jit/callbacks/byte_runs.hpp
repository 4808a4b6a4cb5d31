// Copying and comparing runs of bytes, inline and with AVX2.
//
// Most runs are short, and a call into the C library would be the larger part of their cost. Two words that
// may overlap cover any size from one word to two, so a short run takes no loop.
#pragma once

#include <immintrin.h>

#include <cstdint>
#include <cstring>

#include "support/move_memory.hpp"

namespace fermata::vm::jit {
namespace byte_runs {

template <typename Word>
[[gnu::target("avx2"), gnu::always_inline]] inline Word word_at(const char* place) {
  Word word;
  std::memcpy(&word, place, sizeof word);
  return word;
}

template <typename Word>
[[gnu::target("avx2"), gnu::always_inline]] inline void put_word(char* place, Word word) {
  std::memcpy(place, &word, sizeof word);
}

// Both words are read before either is written, so the runs may overlap.
template <typename Word>
[[gnu::target("avx2"), gnu::always_inline]] inline void move_both_ends(char* to, const char* from,
                                                                       size_t size) {
  const Word first = word_at<Word>(from), last = word_at<Word>(from + size - sizeof(Word));
  put_word(to, first);
  put_word(to + size - sizeof last, last);
}

template <typename Word>
[[gnu::target("avx2"), gnu::always_inline]] inline Word difference_at_both_ends(const char* one,
                                                                                const char* other,
                                                                                size_t size) {
  const size_t last = size - sizeof(Word);
  return (word_at<Word>(one) ^ word_at<Word>(other)) |
         (word_at<Word>(one + last) ^ word_at<Word>(other + last));
}

// The vector types of the intrinsics have an attribute that a template argument would lose.
using Half [[gnu::vector_size(16)]] = long long;
using Vector [[gnu::vector_size(32)]] = long long;

// A bit for each of 32.
[[gnu::target("avx2"), gnu::always_inline]] inline uint32_t differing_bytes(const char* one,
                                                                            const char* other) {
  return ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(word_at<Vector>(one), word_at<Vector>(other)));
}

}  // namespace byte_runs

constexpr size_t longest_short_run = 2 * sizeof(byte_runs::Vector);

// Here and below, the runs may overlap, and no element of an array is torn: the processor splits an access
// only between aligned elements.
[[gnu::target("avx2")]] inline void move_short_run(char* to, const char* from, size_t size) {
  using namespace byte_runs;
  if (size >= sizeof(Half))
    return size > sizeof(Vector) ? move_both_ends<Vector>(to, from, size)
                                 : move_both_ends<Half>(to, from, size);
  if (size >= sizeof(uint64_t)) return move_both_ends<uint64_t>(to, from, size);
  if (size >= sizeof(uint32_t)) return move_both_ends<uint32_t>(to, from, size);
  if (size >= sizeof(uint16_t)) return move_both_ends<uint16_t>(to, from, size);
  if (size != 0) *to = *from;
}

[[gnu::target("avx2")]] inline void move_bytes(char* to, const char* from, size_t size) {
  size <= longest_short_run ? move_short_run(to, from, size) : move_memory(to, from, size);
}

// For references, which must not rely on how the C library happens to copy.
[[gnu::target("avx2")]] inline void move_by_vectors(char* to, const char* from, size_t size) {
  using namespace byte_runs;
  if (size <= longest_short_run) return move_short_run(to, from, size);
  // The loop's stores are aligned, and these two cover what it leaves at the ends.
  const auto first = word_at<Vector>(from), last = word_at<Vector>(from + size - sizeof(Vector));
  const size_t start = -reinterpret_cast<uintptr_t>(to) % sizeof(Vector),
               end = size - reinterpret_cast<uintptr_t>(to + size) % sizeof(Vector);
  if (to < from || to >= from + size) {
#pragma GCC unroll 4
    for (size_t offset = start; offset != end; offset += sizeof(Vector)) {
      put_word(to + offset, word_at<Vector>(from + offset));
      asm("" ::: "memory");  // Keeps the loop from becoming a call of memmove.
    }
  } else {
#pragma GCC unroll 4
    for (size_t offset = end; offset != start; offset -= sizeof(Vector)) {
      put_word(to + offset - sizeof(Vector), word_at<Vector>(from + offset - sizeof(Vector)));
      asm("" ::: "memory");
    }
  }
  put_word(to, first);
  put_word(to + size - sizeof last, last);
}

// Of at most 32 bytes.
[[gnu::target("avx2")]] inline bool are_equal_short_runs(const char* one, const char* other, size_t size) {
  using namespace byte_runs;
  if (size >= sizeof(Half)) {
    const Half difference = difference_at_both_ends<Half>(one, other, size);
    return _mm_testz_si128(difference, difference) != 0;
  }
  if (size >= sizeof(uint64_t)) return difference_at_both_ends<uint64_t>(one, other, size) == 0;
  if (size >= sizeof(uint32_t)) return difference_at_both_ends<uint32_t>(one, other, size) == 0;
  if (size >= sizeof(uint16_t)) return difference_at_both_ends<uint16_t>(one, other, size) == 0;
  return size == 0 || *one == *other;
}

[[gnu::target("avx2")]] inline bool are_equal_bytes(const char* one, const char* other, size_t size) {
  return size <= sizeof(byte_runs::Vector) ? are_equal_short_runs(one, other, size)
                                           : std::memcmp(one, other, size) == 0;
}

// The offset of the first byte that differs, or `size`. Both runs lie in arrays, whose headers make it safe
// to read 16 bytes before their ends.
[[gnu::target("avx2")]] inline size_t find_difference(const char* one, const char* other, size_t size) {
  using namespace byte_runs;
  if (size < sizeof(Vector)) {
    if (size > sizeof(Half)) {
      const auto equal =
          static_cast<uint16_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(word_at<Half>(one), word_at<Half>(other))));
      if (equal != UINT16_MAX) return __builtin_ctz(~equal);
    }
    const size_t tail = size > sizeof(Half) ? sizeof(Half) : size;
    const uint32_t equal = _mm_movemask_epi8(
        _mm_cmpeq_epi8(word_at<Half>(one + size - sizeof(Half)), word_at<Half>(other + size - sizeof(Half))));
    return size - tail + __builtin_ctz(~(equal >> (sizeof(Half) - tail)));
  }
  const size_t last = size - sizeof(Vector);
#pragma GCC unroll 2
  for (size_t offset = 0; offset < last; offset += sizeof(Vector)) {
    if (const uint32_t bits = differing_bytes(one + offset, other + offset); bits != 0)
      return offset + __builtin_ctz(bits);
  }
  const uint32_t bits = differing_bytes(one + last, other + last);
  return bits != 0 ? last + __builtin_ctz(bits) : size;
}

}  // namespace fermata::vm::jit
