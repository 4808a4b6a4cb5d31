// An array that could be huge, and takes memory only as far as it is used.
#pragma once

#include <new>

#include "platform/address_space.hpp"

namespace fermata::vm {

// The elements start as zero bytes and never move. Any thread may use it. It lasts as long as the process.
template <typename T>
class GrowingArray {
 public:
  // Both throw std::bad_alloc.
  explicit GrowingArray(size_t capacity) {
    char* const start = reserve_addresses(capacity * element_size);
    if (start == nullptr) throw std::bad_alloc();
    memory_.initialize(start, capacity * element_size, 256 * kib);
    elements_ = reinterpret_cast<T*>(start);
  }
  void make_room_for(size_t count) {
    if (!memory_.commit(count * element_size)) throw std::bad_alloc();
  }

  T& operator[](size_t index) const { return elements_[index]; }

 private:
  static constexpr size_t element_size =
      sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.

  T* elements_;
  GrowingMemory memory_;
};

}  // namespace fermata::vm
