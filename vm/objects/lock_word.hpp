// The half of an object's header that holds its lock, or else its identity hash. By its two lowest bits:
//
//   owner's lock id (22 bits) | times entered again (8 bits) | 0    thin; all zero if it is not locked
//   index of a record                                        | 1    inflated
//   see runtime/monitors/biased_locking.cpp                  | 2    biased
//   identity hash                                            | 3    hashed, and not locked
//
// An object that is both locked and hashed is inflated, and its record has the hash.
#pragma once

#include <atomic>
#include <cstdint>

#include "objects/object.hpp"

namespace fermata::vm {

constexpr unsigned lock_tag_bits = 2, lock_owner_shift = 10;
constexpr uint32_t lock_tag_mask = 3, thin_tag = 0, inflated_tag = 1, biased_tag = 2, hashed_tag = 3;
constexpr uint32_t one_recursion = 1 << lock_tag_bits, recursion_mask = 0xff << lock_tag_bits;
// Each change of a thin word takes an atomic instruction, and a record counts without one.
constexpr uint32_t most_thin_recursions = 4;

constexpr bool is_thin(uint32_t lock_word) { return (lock_word & lock_tag_mask) == thin_tag; }
constexpr bool is_inflated(uint32_t lock_word) { return (lock_word & lock_tag_mask) == inflated_tag; }
constexpr bool is_biased(uint32_t lock_word) { return (lock_word & lock_tag_mask) == biased_tag; }
constexpr bool is_hashed(uint32_t lock_word) { return (lock_word & lock_tag_mask) == hashed_tag; }

// A hash of 0 stands for none.
constexpr uint32_t unlocked_word_with(uint32_t hash) {
  return hash != 0 ? hash << lock_tag_bits | hashed_tag : 0;
}

inline std::atomic_ref<uint32_t> lock_word_of(Object* object) { return std::atomic_ref(object->lock_word); }

}  // namespace fermata::vm
