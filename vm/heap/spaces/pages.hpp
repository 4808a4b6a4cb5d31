// Ranges of the heap's addresses, and getting real memory behind them at a convenient time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "heap/barrier/card_table.hpp"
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

// Addresses that are not memory yet, for as long as this lives.
class Reservation {
 public:
  // Throws std::bad_alloc.
  explicit Reservation(size_t size);
  ~Reservation() { release_addresses(range_.start, range_.size); }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  char* start() const { return range_.start; }

 private:
  AddressRange range_;
};

// The reserved addresses of a space and of its cards, which become memory as the space grows.
class SpaceMemory {
 public:
  // Both ends are multiples of huge_page_size.
  SpaceMemory(AddressRange addresses, CardTable card_table);

  // For the first `size` bytes. False if the kernel refuses.
  [[nodiscard]] bool commit(size_t size);
  // The same, for a space that fills from several places and so chooses its huge pages itself.
  [[nodiscard]] bool commit_small_pages(size_t size);

  // Takes the page faults of the range and of its cards now. Changes no byte, whoever else is writing there.
  void touch_pages(AddressRange range) const;
  void touch_cards(AddressRange range) const;

 private:
  char* const start_;
  const CardTable card_table_;
  GrowingMemory objects_, cards_;
};

}  // namespace fermata::vm
