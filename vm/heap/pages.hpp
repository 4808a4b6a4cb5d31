// Ranges of the heap's addresses, and getting real memory behind them at a convenient time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/address_space.hpp"

namespace fermata::vm {

struct AddressRange {
  char* start = nullptr;
  size_t size = 0;

  char* end() const { return start + size; }
  bool contains(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start) < size;
  }
};

constexpr size_t huge_page_size = 2 * mib;

// Except for the start of the range, so that a small program stays small.
void prefer_huge_pages(AddressRange range);

// The reserved addresses of a space and of its cards, which become memory as the space grows.
class SpaceMemory {
 public:
  // Both ends are multiples of huge_page_size.
  void initialize(AddressRange addresses);
  // For the first `size` bytes. False if the kernel refuses.
  [[nodiscard]] bool commit(size_t size);

 private:
  char* start_ = nullptr;
  GrowingMemory objects_, cards_;
};

// Takes the page faults of the range and of its cards now. Changes no byte, whoever else is writing there.
void touch_pages(AddressRange range);
void touch_cards(AddressRange range);

}  // namespace fermata::vm
