// Finds an item in a list that no longer changes. A short list needs no index, and is scanned.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <memory>

namespace fermata::vm {

class HashIndex {
 public:
  // `hash_of` takes an item.
  template <typename List, typename HashOf>
  void build(const List& items, HashOf hash_of) {
    const size_t size = size_for(items.size());
    places_ = std::make_unique<uint32_t[]>(size);
    for (uint32_t number = 1; const auto& item : items) {
      size_t place = first_place(std::invoke(hash_of, item), size);
      while (places_[place] != vacant) place = (place + 1) & (size - 1);
      places_[place] = number++;
    }
  }

  // Null if no item matches. `items` is the list that was given to build, if that was called.
  template <typename List, typename Matches>
  auto find(List& items, uint32_t hash, Matches matches) const -> decltype(items.data()) {
    if (places_ == nullptr) {
      for (auto& item : items) {
        if (matches(item)) return &item;
      }
      return nullptr;
    }
    const size_t size = size_for(items.size());
    for (size_t place = first_place(hash, size); places_[place] != vacant; place = (place + 1) & (size - 1)) {
      if (auto& item = items[places_[place] - 1]; matches(item)) return &item;
    }
    return nullptr;
  }

 private:
  static constexpr uint32_t vacant = 0;

  // At least half of the places stay vacant.
  static size_t size_for(size_t count) { return std::bit_ceil(2 * count); }

  // Fibonacci hashing, so that hashes need not differ in their low bits.
  static size_t first_place(uint32_t hash, size_t size) {
    constexpr uint32_t golden_ratio = 0x9e3779b9;
    return uint64_t{hash * golden_ratio} * size >> 32;
  }

  std::unique_ptr<uint32_t[]> places_;  // Each holds one more than an item's position.
};

}  // namespace fermata::vm
