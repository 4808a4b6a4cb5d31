// The one interface through which the program stores references into the heap and reads referents.
//
// A store dirties the card of the slot, so that a young collection finds old-to-young references without
// scanning the old generation. While the old generation is being marked, a store first hands the value that
// it overwrites to the marker, which therefore finds all that was reachable when marking began. No safepoint
// may fall between the parts of a store. A store into an object that has been taken from an allocation
// buffer since the last possible safepoint needs neither barrier.
#pragma once

#include <atomic>
#include <cstdint>

#include "objects/class.hpp"

namespace fermata::vm {

namespace cards {
constexpr unsigned shift = 9;
constexpr size_t span = size_t{1} << shift;
constexpr uint8_t clean = 0, dirty = 1;
extern uintptr_t biased_table;  // Indexed by address >> shift.
inline uint8_t* of(const void* address) {
  return reinterpret_cast<uint8_t*>(biased_table + (reinterpret_cast<uintptr_t>(address) >> shift));
}
}  // namespace cards

// Changes only during stops. Compiled code tests the copy in JavaThread.
extern bool is_marking;

// Keeps the object alive through the marking in progress, if there is one. Takes null. Reaches no safepoint,
// takes no lock and throws nothing.
void remember_for_marking(Object* object) noexcept;

// For a reference that is about to be overwritten, or has been read from a weak slot.
inline Object* keep_alive(Object* object) {
  if (is_marking) [[unlikely]]
    remember_for_marking(object);
  return object;
}

// Pairs with store_reference. What follows depends on the address, which orders it on every supported
// processor.
inline Object* load_reference(Object* const* slot) {
  assert_heap_is_accessible();
  return __atomic_load_n(slot, __ATOMIC_RELAXED);
}

inline void before_overwriting(Object* const* slot) {
  assert_heap_is_accessible();
  if (is_marking) [[unlikely]]
    remember_for_marking(load_reference(slot));
}

// A release store, which pairs with load_reference: even through a data race, no thread may see an object
// before its header and zeroed fields.
inline void store_reference(Object** slot, Object* value) {
  before_overwriting(slot);
  __atomic_store_n(slot, value, __ATOMIC_RELEASE);
  *cards::of(slot) = cards::dirty;
}

// The volatile forms are sequentially consistent, and pair with each other.
inline void store_reference_volatile(Object** slot, Object* value) {
  before_overwriting(slot);
  __atomic_store_n(slot, value, __ATOMIC_SEQ_CST);
  *cards::of(slot) = cards::dirty;
}

// Returns the value that it found.
inline Object* compare_and_exchange_reference(Object** slot, Object* expected, Object* value) {
  if (__atomic_compare_exchange_n(slot, &expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
    keep_alive(expected);
    *cards::of(slot) = cards::dirty;
  }
  return expected;
}

inline void store_element(Object* array, int32_t index, Object* value) {
  store_reference(array->elements<Object*>() + index, value);
}

// The ranges may overlap. Does not poll, so copy long runs in pieces.
void copy_references(Object** to, Object* const* from, size_t count);

inline constinit FieldOffset referent_offset{"java/lang/ref/Reference", "referent"};
inline Object** referent_slot(Object* reference) {
  return reference->address<Object*>(referent_offset.in(reference));
}

// Reference.get, which makes the referent strongly reachable again.
inline Object* load_referent(Object* reference) {
  return keep_alive(load_reference(referent_slot(reference)));
}

}  // namespace fermata::vm
