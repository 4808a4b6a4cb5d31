#include "heap/spaces/pages.hpp"

#include <sys/mman.h>

#include <new>

namespace fermata::vm {

AddressRange whole_huge_pages(AddressRange range) {
  const auto start = reinterpret_cast<uintptr_t>(range.start);
  const size_t skipped = std::min(align_up(start, huge_page_size) - start, range.size);
  return {range.start + skipped, (range.size - skipped) / huge_page_size * huge_page_size};
}

void touch_pages(AddressRange range) {
  constexpr size_t least_page_size = 4 * kib;
  const auto end = reinterpret_cast<uintptr_t>(range.end());
  // Atomic only so that it undoes no other thread's store. It has no partner.
  for (auto address = reinterpret_cast<uintptr_t>(range.start); address < end;
       address = align_up(address + 1, least_page_size))
    __atomic_fetch_add(reinterpret_cast<volatile uint8_t*>(address), 0, __ATOMIC_RELAXED);
}

Reservation::Reservation(size_t size, char* (*reserve)(size_t)) : range_{reserve(size), size} {
  if (range_.start == nullptr) throw std::bad_alloc();
}

SpaceMemory::SpaceMemory(AddressRange addresses, PageTable pages, bool uses_huge_pages)
    : start_(addresses.start), uses_huge_pages_(uses_huge_pages) {
  objects_.initialize(start_, addresses.size, huge_page_size);
  page_states_.initialize(reinterpret_cast<char*>(pages.entry_of(start_)),
                          addresses.size / PageTable::page_size, PageTable::page_size);
}

bool SpaceMemory::commit(size_t size) {
  if (size <= objects_.committed() && size / PageTable::page_size < page_states_.committed()) return true;
  const size_t before = objects_.committed();
  if (!objects_.commit(size) || !page_states_.commit(objects_.committed() / PageTable::page_size))
    return false;
  // The first is left out, so that a small program stays small.
  const size_t first = std::max(before, huge_page_size), end = objects_.committed();
  if (first < end) madvise(start_ + first, end - first, uses_huge_pages_ ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return true;
}

}  // namespace fermata::vm
