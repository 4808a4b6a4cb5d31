// One byte, a *card*, for each 512 bytes of a heap. A dirty card says that a reference may have been stored
// there since the last young collection looked.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fermata::vm {

namespace cards {
constexpr unsigned shift = 9;
constexpr size_t span = size_t{1} << shift;
constexpr uint8_t clean = 0, dirty = 1;
}  // namespace cards

// A view of the table, as small as a pointer, so a hot loop keeps a copy. The spaces own the memory.
class CardTable {
 public:
  constexpr CardTable() = default;
  CardTable(const char* heap_start, const char* first_card)
      : biased_address_(reinterpret_cast<uintptr_t>(first_card) -
                        (reinterpret_cast<uintptr_t>(heap_start) >> cards::shift)) {}

  // Where the card of address 0 would be, so that finding a card takes a shift and an addition.
  uintptr_t biased_address() const { return biased_address_; }

  uint8_t* card_of(const void* address) const {
    return reinterpret_cast<uint8_t*>(biased_address_ +
                                      (reinterpret_cast<uintptr_t>(address) >> cards::shift));
  }
  // The first address that the card stands for.
  char* start_of(const uint8_t* card) const {
    return reinterpret_cast<char*>((reinterpret_cast<uintptr_t>(card) - biased_address_) << cards::shift);
  }

  bool is_dirty(const void* address) const { return *card_of(address) == cards::dirty; }
  // Threads may race to write the same value. Only a stop reads or cleans a card.
  void dirty(const void* address) const { *card_of(address) = cards::dirty; }
  // The size is not 0.
  void dirty(const void* start, size_t size) const {
    std::fill(card_of(start), card_of(static_cast<const char*>(start) + size - 1) + 1, cards::dirty);
  }

 private:
  uintptr_t biased_address_ = 0;
};

}  // namespace fermata::vm
