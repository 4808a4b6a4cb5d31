// One byte for each 4 KiB of a heap, which tells the barrier and the collectors what kind of object lies
// there.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fermata::vm {

enum class PageState : uint8_t {
  // The marker need not look: the page is free, its objects have become old since marking began, or its large
  // object has been marked.
  settled = 0,
  young = 1,
  old = 2,             // Small objects, whose marks are in their region.
  sparse = 3,          // Old, and about to be moved out of their region. Never during a marking.
  pinned = 4,          // As `old`, for those that never move.
  unmarked_large = 6,  // The first page of an old large object.
};

// The states with this bit are those whose objects move in a short stop. So the barrier remembers each old
// slot that comes to refer to one.
constexpr uint8_t moves_soon_bit = 1;

// A view of the table, as small as a pointer, so a hot loop keeps a copy. The spaces own the memory.
//
// The states publish nothing. So the accesses are relaxed, and pair only with each other.
class PageTable {
 public:
  static constexpr unsigned shift = 12;
  static constexpr size_t page_size = size_t{1} << shift;

  constexpr PageTable() = default;
  PageTable(const char* heap_start, const char* first_entry)
      : biased_address_(reinterpret_cast<uintptr_t>(first_entry) -
                        (reinterpret_cast<uintptr_t>(heap_start) >> shift)) {}

  // Where the entry of address 0 would be, so that finding an entry takes a shift and an addition.
  uintptr_t biased_address() const { return biased_address_; }
  PageState* entry_of(const void* address) const {
    return reinterpret_cast<PageState*>(biased_address_ + (reinterpret_cast<uintptr_t>(address) >> shift));
  }

  // The address lies in the heap.
  PageState state_of(const void* address) const {
    PageState state{};
    __atomic_load(entry_of(address), &state, __ATOMIC_RELAXED);
    return state;
  }
  // These three take null too.
  bool is_young(const void* address) const {
    return address != nullptr && state_of(address) == PageState::young;
  }

  bool is_sparse(const void* address) const {
    return address != nullptr && state_of(address) == PageState::sparse;
  }
  bool moves_soon(const void* address) const {
    return address != nullptr && (static_cast<uint8_t>(state_of(address)) & moves_soon_bit) != 0;
  }

  void set(const void* start, size_t size, PageState state) const {
    for (PageState *entry = entry_of(start), *end = entry + size / page_size; entry != end; ++entry)
      __atomic_store(entry, &state, __ATOMIC_RELAXED);
  }
  // True for one of the threads that try at once.
  bool try_change(const void* address, PageState from, PageState to) const {
    return __atomic_compare_exchange(entry_of(address), &from, &to, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED);
  }

 private:
  uintptr_t biased_address_ = 0;
};

}  // namespace fermata::vm
