// Which pages belong to blocks that Unsafe.allocateMemory has given out, such as those of direct buffers.
//
// No file lies behind such a page, so an access neither waits for a disk nor raises SIGBUS, and may be made
// in the running state. This is a cache: a page that it has forgotten only takes the careful way.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "support/basics.hpp"

namespace fermata::vm {

// The accesses are relaxed, and pair with each other. A block is added after it is allocated and removed
// before it is freed, so the allocator's own synchronization orders them with a later mapping of the same
// page.
class AllocatedPages {
 public:
  static constexpr size_t page_size = 4 * kib;

  void add(uintptr_t start, size_t size) {
    for_each_page(start, size,
                  [&](uintptr_t page) { entry_of(page).store(tag_of(page), std::memory_order_relaxed); });
  }
  // This may drop a page of another block too.
  void remove(uintptr_t start, size_t size) {
    for_each_page(start, size, [&](uintptr_t page) { entry_of(page).store(0, std::memory_order_relaxed); });
  }

  // False for more than a page's worth.
  bool cover(uintptr_t start, size_t size) {
    return size - 1 < page_size && has(start / page_size) && has((start + size - 1) / page_size);
  }

 private:
  static constexpr size_t capacity = 128 * mib / page_size;

  static uint32_t tag_of(uintptr_t page) { return static_cast<uint32_t>(page / capacity) + 1; }
  std::atomic<uint32_t>& entry_of(uintptr_t page) { return tags_[page % capacity]; }
  bool has(uintptr_t page) { return entry_of(page).load(std::memory_order_relaxed) == tag_of(page); }

  template <typename Visit>
  static void for_each_page(uintptr_t start, size_t size, Visit visit) {
    if (size == 0) return;
    const uintptr_t first = start / page_size, last = (start + size - 1) / page_size;
    for (uintptr_t page = first; page <= std::min(last, first + capacity - 1); ++page) visit(page);
  }

  std::array<std::atomic<uint32_t>, capacity> tags_{};
};

inline constinit AllocatedPages allocated_pages;

}  // namespace fermata::vm
