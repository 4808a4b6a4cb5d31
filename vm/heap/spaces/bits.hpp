// Runs of bits in an array of words.
//
// Loads are atomic because other threads may be setting bits. A bit publishes nothing, so all are relaxed and
// pair only with each other.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace fermata::vm::bits {

constexpr size_t per_word = 64;

inline uint64_t word_at(const uint64_t* words, size_t bit) {
  return __atomic_load_n(&words[bit / per_word], __ATOMIC_RELAXED);
}

inline bool test(const uint64_t* words, size_t bit) {
  return (word_at(words, bit) >> bit % per_word & 1) != 0;
}

// Calls `visit` with the index of each word that [first, end) touches, and the mask of the run in it.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_word(size_t first, size_t end, Visit visit) {
  while (first < end) {
    const size_t count = std::min(end - first, per_word - first % per_word);
    visit(first / per_word, ~uint64_t{0} >> (per_word - count) << first % per_word);
    first += count;
  }
}

// These two are for the only writer.
inline void set(uint64_t* words, size_t first, size_t end) {
  for_each_word(first, end, [words](size_t index, uint64_t mask) {
    __atomic_store_n(&words[index], words[index] | mask, __ATOMIC_RELAXED);
  });
}
inline void clear(uint64_t* words, size_t first, size_t end) {
  for_each_word(first, end, [words](size_t index, uint64_t mask) {
    __atomic_store_n(&words[index], words[index] & ~mask, __ATOMIC_RELAXED);
  });
}

// Sets a run that is not empty, beside other writers. Of those who set the same run, it is true for one.
[[gnu::always_inline]] inline bool try_set(uint64_t* words, size_t first, size_t end) {
  const size_t count = std::min(end - first, per_word - first % per_word);
  const uint64_t mask = ~uint64_t{0} >> (per_word - count) << first % per_word;
  if ((__atomic_fetch_or(&words[first / per_word], mask, __ATOMIC_RELAXED) & mask) != 0) return false;
  for_each_word(first + count, end, [words](size_t index, uint64_t rest) {
    // A whole word is this run's alone.
    if (rest == ~uint64_t{0}) return __atomic_store_n(&words[index], rest, __ATOMIC_RELAXED);
    __atomic_fetch_or(&words[index], rest, __ATOMIC_RELAXED);
  });
  return true;
}

inline size_t count(const uint64_t* words, size_t first, size_t end) {
  size_t total = 0;
  for_each_word(first, end,
                [&](size_t index, uint64_t mask) { total += std::popcount(words[index] & mask); });
  return total;
}

// The first bit of [from, end) that is `wanted`, or else `end`.
inline size_t find(const uint64_t* words, bool wanted, size_t from, size_t end) {
  for (; from < end; from = (from / per_word + 1) * per_word) {
    const uint64_t word = word_at(words, from);
    const uint64_t matches = (wanted ? word : ~word) >> from % per_word;
    if (matches != 0) return std::min(from + std::countr_zero(matches), end);
  }
  return end;
}

}  // namespace fermata::vm::bits
