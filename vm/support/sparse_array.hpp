// An array that could be huge, and takes neither memory nor addresses for the parts that are not used.
#pragma once

#include <bit>
#include <new>

#include "support/system.hpp"

namespace fermata::vm {

// The elements start as zero bytes and never move. Any thread may index it. It lasts as long as the process.
template <typename T>
class SparseArray {
 public:
  // Throws std::bad_alloc, as indexing does.
  explicit SparseArray(size_t length) : chunks_(map<std::atomic<T*>>(length / chunk_length + 1)) {}

  T& operator[](size_t index) const {
    std::atomic<T*>& entry = chunks_[index / chunk_length];
    T* chunk = entry.load(std::memory_order_acquire);  // Pairs with the exchange in add_chunk.
    if (chunk == nullptr) [[unlikely]]
      chunk = add_chunk(entry);
    return chunk[index % chunk_length];
  }

 private:
  static constexpr size_t chunk_length =
      std::bit_floor(mib / sizeof(T));  // NOLINT(bugprone-sizeof-expression)

  template <typename Element>
  static Element* map(size_t count) {
    char* memory = reserve_memory(count * sizeof(Element));  // NOLINT(bugprone-sizeof-expression)
    if (memory == nullptr) throw std::bad_alloc();
    return reinterpret_cast<Element*>(memory);
  }

  [[gnu::noinline]] static T* add_chunk(std::atomic<T*>& entry) {
    T *fresh = map<T>(chunk_length), *earlier = nullptr;
    if (entry.compare_exchange_strong(earlier, fresh, std::memory_order_acq_rel)) return fresh;
    unreserve_memory(reinterpret_cast<char*>(fresh),
                     chunk_length * sizeof(T));  // NOLINT(bugprone-sizeof-expression)
    return earlier;
  }

  std::atomic<T*>* chunks_;
};

}  // namespace fermata::vm
