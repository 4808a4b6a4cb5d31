// A reference as it is stored in the heap: in a field, a static field or an element of an array.
//
// A root, which is a reference in a frame, a handle or a structure of the VM, is a plain `Object*`. A slot of
// the heap is another type, because it holds an encoding of the address, and because the collector must hear
// of what happens to it. The program's accesses therefore go through heap/barrier/barrier.hpp.
//
// The encoding is the address itself. Under -XX:+ScrambleReferences, in a debug build, it is the negated
// address, which lies in the kernel's half of the address space: code that bypasses the decoding faults at
// its first use of the reference. Null is zero in every encoding, so zeroed memory is full of nulls.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "support/invariants.hpp"

namespace fermata::vm {

struct Object;

// Nothing may assume that this is as wide as an address.
enum class EncodedReference : uint64_t { null = 0 };

constexpr unsigned log2_heap_slot_size = 3;
constexpr size_t heap_slot_size = size_t{1} << log2_heap_slot_size;

namespace checked {
// Set before the first object is made. It holds for the process, as the layout of objects does.
inline constinit bool scrambles_references = false;
}  // namespace checked

inline bool scrambles_references() { return debug_build && checked::scrambles_references; }

inline EncodedReference encode_reference(Object* object) {
  const auto address = reinterpret_cast<uintptr_t>(object);
  return EncodedReference{scrambles_references() ? 0 - address : address};
}

inline Object* decode_reference(EncodedReference encoded) {
  const auto bits = static_cast<uintptr_t>(encoded);
  return reinterpret_cast<Object*>(scrambles_references() ? 0 - bits : bits);
}

// The memory of one stored reference. Only pointers to it exist, and those step through an array's elements.
//
// These accesses tell the collector nothing, so they are for the barrier and the collector alone. Whoever
// asks for an order names its partner.
class HeapSlot {
 public:
  HeapSlot() = delete;
  HeapSlot(const HeapSlot&) = delete;
  HeapSlot& operator=(const HeapSlot&) = delete;

  template <std::memory_order order = std::memory_order_relaxed>
  [[gnu::always_inline]] Object* load_without_barrier() const {
    EncodedReference found{};
    __atomic_load(&encoded_, &found, static_cast<int>(order));
    return decode_reference(found);
  }

  template <std::memory_order order = std::memory_order_relaxed>
  [[gnu::always_inline]] void store_without_barrier(Object* value) {
    EncodedReference wanted = encode_reference(value);
    __atomic_store(&encoded_, &wanted, static_cast<int>(order));
  }

  // These two are not atomic, which leaves the compiler free. No other thread may be writing the slot.
  [[gnu::always_inline]] Object* load_unshared() const { return decode_reference(encoded_); }
  [[gnu::always_inline]] void store_unshared(Object* value) { encoded_ = encode_reference(value); }

  // Sequentially consistent. Returns the value that it found.
  Object* compare_and_exchange_without_barrier(Object* expected, Object* value) {
    EncodedReference found = encode_reference(expected), wanted = encode_reference(value);
    __atomic_compare_exchange(&encoded_, &found, &wanted, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return decode_reference(found);
  }

 private:
  EncodedReference encoded_;
};

static_assert(sizeof(HeapSlot) == heap_slot_size && alignof(HeapSlot) == heap_slot_size);

}  // namespace fermata::vm
