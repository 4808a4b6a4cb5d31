#include "heap/spaces/pages.hpp"

#include <sys/mman.h>

#include <new>

namespace fermata::vm {
namespace {

void touch_each_page(uintptr_t first, uintptr_t last) {
  constexpr size_t least_page_size = 4 * kib;
  // Atomic only so that it undoes no other thread's store. It has no partner.
  for (uintptr_t address = first; address <= last; address = align_up(address + 1, least_page_size))
    __atomic_fetch_add(reinterpret_cast<volatile uint8_t*>(address), 0, __ATOMIC_RELAXED);
}

}  // namespace

void prefer_huge_pages(AddressRange range) {
  const auto start = reinterpret_cast<uintptr_t>(range.start);
  const size_t skipped = align_up(start + huge_page_size, huge_page_size) - start;
  if (range.size > skipped) madvise(range.start + skipped, range.size - skipped, MADV_HUGEPAGE);
}

Reservation::Reservation(size_t size) : range_{reserve_addresses(size), size} {
  if (range_.start == nullptr) throw std::bad_alloc();
}

SpaceMemory::SpaceMemory(AddressRange addresses, CardTable card_table)
    : start_(addresses.start), card_table_(card_table) {
  objects_.initialize(start_, addresses.size, huge_page_size);
  cards_.initialize(reinterpret_cast<char*>(card_table_.card_of(start_)), addresses.size / cards::span,
                    huge_page_size / cards::span);
}

bool SpaceMemory::commit_small_pages(size_t size) {
  return objects_.commit(size) && cards_.commit(objects_.committed() / cards::span);
}

bool SpaceMemory::commit(size_t size) {
  const bool grows = size > objects_.committed();
  if (!commit_small_pages(size)) return false;
  if (grows) prefer_huge_pages({start_, objects_.committed()});
  return true;
}

void SpaceMemory::touch_pages(AddressRange range) const {
  if (range.size == 0) return;
  touch_each_page(reinterpret_cast<uintptr_t>(range.start), reinterpret_cast<uintptr_t>(range.end() - 1));
  touch_cards(range);
}

void SpaceMemory::touch_cards(AddressRange range) const {
  touch_each_page(reinterpret_cast<uintptr_t>(card_table_.card_of(range.start)),
                  reinterpret_cast<uintptr_t>(card_table_.card_of(range.end() - 1)));
}

}  // namespace fermata::vm
