// Ranges of the heap's addresses, and getting real memory behind them at a convenient time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "heap/barrier/page_table.hpp"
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

// The part of the range that fills huge pages. It may be empty.
AddressRange whole_huge_pages(AddressRange range);

// Takes the page faults of the range now. Changes no byte, whoever else is writing there.
void touch_pages(AddressRange range);

// Addresses that are not memory yet, for as long as this lives.
class Reservation {
 public:
  // Throws std::bad_alloc.
  explicit Reservation(size_t size, char* (*reserve)(size_t) = reserve_addresses);
  ~Reservation() { release_addresses(range_.start, range_.size); }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  char* start() const { return range_.start; }

 private:
  AddressRange range_;
};

// The reserved addresses of a space and of its part of the page table, which become memory as the space
// grows.
class SpaceMemory {
 public:
  // So that each space has whole pages of the page table.
  static constexpr size_t alignment = PageTable::page_size * PageTable::page_size;

  // Both ends are multiples of `alignment` from the heap's start.
  SpaceMemory(AddressRange addresses, PageTable pages, bool uses_huge_pages);

  // For the first `size` bytes. False if the kernel refuses.
  [[nodiscard]] bool commit(size_t size);

 private:
  char* const start_;
  const bool uses_huge_pages_;
  GrowingMemory objects_, page_states_;
};

}  // namespace fermata::vm
