// A set of small numbers.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fermata::vm::jit {

// Sets that meet in an operation have the same capacity.
class BitSet {
 public:
  explicit BitSet(size_t capacity = 0) : words_((capacity + 63) / 64) {}

  bool contains(size_t number) const { return (words_[number / 64] >> number % 64 & 1) != 0; }
  void add(size_t number) { words_[number / 64] |= uint64_t{1} << number % 64; }
  void remove(size_t number) { words_[number / 64] &= ~(uint64_t{1} << number % 64); }

  // Returns whether the set grew.
  bool add_all(const BitSet& other) {
    uint64_t added = 0;
    for (size_t index = 0; index < words_.size(); ++index) {
      added |= other.words_[index] & ~words_[index];
      words_[index] |= other.words_[index];
    }
    return added != 0;
  }

  void keep_only(const BitSet& other) {
    for (size_t index = 0; index < words_.size(); ++index) words_[index] &= other.words_[index];
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (size_t index = 0; index < words_.size(); ++index) {
      for (uint64_t word = words_[index]; word != 0; word &= word - 1)
        visit(index * 64 + std::countr_zero(word));
    }
  }

 private:
  std::vector<uint64_t> words_;
};

}  // namespace fermata::vm::jit
