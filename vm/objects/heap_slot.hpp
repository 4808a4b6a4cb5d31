// A reference as it is stored in the heap: in a field, a static field or an element of an array.
//
// A root, which is a reference in a frame, a handle or a structure of the VM, is a plain `Object*`. A slot of
// the heap is another type, because it holds an encoding of the address, and because the collector must hear
// of what happens to it. The program's accesses therefore go through heap/barrier/barrier.hpp.
//
// A compressed reference is the address divided by the objects' alignment, in 32 bits, and needs a heap that
// lies below 32 GiB. A wide one is the address itself. Under -XX:+ScrambleReferences, in a debug build,
// either is negated, so that code which bypasses the decoding faults at its first use of the reference. Null
// is zero in every encoding, so zeroed memory is full of nulls.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "support/invariants.hpp"

namespace fermata::vm {

struct Object;

// The memory of one stored reference. Its size is chosen at start-up, so the type stays incomplete: that
// forbids arithmetic on a pointer to it.
struct HeapSlot;

enum class CompressedReference : uint32_t {};
enum class WideReference : uint64_t {};

constexpr unsigned compression_shift = 3;

struct ReferenceEncoding {
  bool is_compressed = false, is_scrambled = false;
};

// Set before the first class is laid out. It holds for the process, as the layout of objects does.
inline constinit ReferenceEncoding reference_encoding;

inline bool compresses_references() { return reference_encoding.is_compressed; }
inline bool scrambles_references() { return debug_build && reference_encoding.is_scrambled; }
inline size_t heap_slot_size() {
  return compresses_references() ? sizeof(CompressedReference) : sizeof(WideReference);
}

// In an array.
inline HeapSlot* slot_after(HeapSlot* slot, size_t count) {
  return reinterpret_cast<HeapSlot*>(reinterpret_cast<char*>(slot) + count * heap_slot_size());
}

template <typename Encoded>
Encoded encode_reference(Object* object) {
  constexpr unsigned shift = std::is_same_v<Encoded, CompressedReference> ? compression_shift : 0;
  const uintptr_t bits = reinterpret_cast<uintptr_t>(object) >> shift;
  return Encoded{static_cast<std::underlying_type_t<Encoded>>(scrambles_references() ? 0 - bits : bits)};
}

template <typename Encoded>
Object* decode_reference(Encoded encoded) {
  constexpr unsigned shift = std::is_same_v<Encoded, CompressedReference> ? compression_shift : 0;
  const auto bits = static_cast<std::underlying_type_t<Encoded>>(encoded);
  return reinterpret_cast<Object*>(uintptr_t{scrambles_references() ? 0 - bits : bits} << shift);
}

// The accesses below tell the collector nothing, so they are for the barrier and the collector alone. Whoever
// asks for an order names its partner.

namespace slot_access {

template <typename Encoded, std::memory_order order>
[[gnu::always_inline]] inline Object* load(const HeapSlot* slot) {
  Encoded found{};
  __atomic_load(reinterpret_cast<const Encoded*>(slot), &found, static_cast<int>(order));
  return decode_reference(found);
}

template <typename Encoded, std::memory_order order>
[[gnu::always_inline]] inline void store(HeapSlot* slot, Object* value) {
  auto wanted = encode_reference<Encoded>(value);
  __atomic_store(reinterpret_cast<Encoded*>(slot), &wanted, static_cast<int>(order));
}

template <typename Encoded>
Object* compare_and_exchange(HeapSlot* slot, Object* expected, Object* value) {
  auto found = encode_reference<Encoded>(expected), wanted = encode_reference<Encoded>(value);
  __atomic_compare_exchange(reinterpret_cast<Encoded*>(slot), &found, &wanted, false, __ATOMIC_SEQ_CST,
                            __ATOMIC_SEQ_CST);
  return decode_reference(found);
}

}  // namespace slot_access

template <std::memory_order order = std::memory_order_relaxed>
[[gnu::always_inline]] inline Object* load_without_barrier(const HeapSlot* slot) {
  if (compresses_references()) [[likely]]
    return slot_access::load<CompressedReference, order>(slot);
  return slot_access::load<WideReference, order>(slot);
}

template <std::memory_order order = std::memory_order_relaxed>
[[gnu::always_inline]] inline void store_without_barrier(HeapSlot* slot, Object* value) {
  if (compresses_references()) [[likely]]
    return slot_access::store<CompressedReference, order>(slot, value);
  slot_access::store<WideReference, order>(slot, value);
}

// Sequentially consistent. Returns the value that it found.
inline Object* compare_and_exchange_without_barrier(HeapSlot* slot, Object* expected, Object* value) {
  return compresses_references()
             ? slot_access::compare_and_exchange<CompressedReference>(slot, expected, value)
             : slot_access::compare_and_exchange<WideReference>(slot, expected, value);
}

// These two are not atomic, which leaves the compiler free. No other thread may be writing the slot.

[[gnu::always_inline]] inline Object* load_unshared(const HeapSlot* slot) {
  if (compresses_references()) [[likely]]
    return decode_reference(*reinterpret_cast<const CompressedReference*>(slot));
  return decode_reference(*reinterpret_cast<const WideReference*>(slot));
}

[[gnu::always_inline]] inline void store_unshared(HeapSlot* slot, Object* value) {
  if (compresses_references()) [[likely]] {
    *reinterpret_cast<CompressedReference*>(slot) = encode_reference<CompressedReference>(value);
  } else {
    *reinterpret_cast<WideReference*>(slot) = encode_reference<WideReference>(value);
  }
}

}  // namespace fermata::vm
