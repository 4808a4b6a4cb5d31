#include "heap/pages.hpp"

#include <sys/mman.h>

#include "heap/barrier.hpp"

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

void SpaceMemory::initialize(AddressRange addresses) {
  start_ = addresses.start;
  objects_.initialize(start_, addresses.size, huge_page_size);
  cards_.initialize(reinterpret_cast<char*>(cards::of(start_)), addresses.size / cards::span,
                    huge_page_size / cards::span);
}

bool SpaceMemory::commit(size_t size) {
  const bool grows = size > objects_.committed();
  if (!objects_.commit(size) || !cards_.commit(objects_.committed() / cards::span)) return false;
  if (grows) prefer_huge_pages({start_, objects_.committed()});
  return true;
}

void touch_pages(AddressRange range) {
  if (range.size == 0) return;
  touch_each_page(reinterpret_cast<uintptr_t>(range.start), reinterpret_cast<uintptr_t>(range.end() - 1));
  touch_cards(range);
}

void touch_cards(AddressRange range) {
  touch_each_page(reinterpret_cast<uintptr_t>(cards::of(range.start)),
                  reinterpret_cast<uintptr_t>(cards::of(range.end() - 1)));
}

}  // namespace fermata::vm
