// How the VM reads and writes the references in the running program's heap. Each function is that of Barrier,
// which says what it does. All are for the running state, and none reaches a safepoint.
#pragma once

#include "heap/barrier/barrier.hpp"

namespace fermata::vm {

// At a fixed address, so that a store reaches its state without a load of a pointer. Compiled code embeds the
// address of the page table, and tests the copy of is_marking() that each carrier has.
inline constinit Barrier java_barrier;

inline Object* keep_alive(Object* object) { return java_barrier.keep_alive(object); }
// The same, for compiled code to call, and for others who have no use for the result.
inline void remember_for_marking(Object* object) noexcept { java_barrier.keep_alive(object); }

inline Object* load_reference(const HeapSlot* slot) { return java_barrier.load(slot); }
inline void store_reference(HeapSlot* slot, Object* value) { java_barrier.store(slot, value); }

inline Object* load_reference_volatile(const HeapSlot* slot) { return java_barrier.load_volatile(slot); }
inline void store_reference_volatile(HeapSlot* slot, Object* value) {
  java_barrier.store_volatile(slot, value);
}
inline Object* compare_and_exchange_reference(HeapSlot* slot, Object* expected, Object* value) {
  return java_barrier.compare_and_exchange(slot, expected, value);
}

inline Object* load_referent(Object* reference) { return java_barrier.load_referent(reference); }
inline Object* peek_at_referent(Object* reference) { return java_barrier.peek_at_referent(reference); }

inline void copy_references(HeapSlot* to, const HeapSlot* from, size_t count) {
  java_barrier.copy(to, from, count);
}

// The caller has checked the index, and the type of what it stores.
inline HeapSlot* element_slot(Object* array, int32_t index) {
  FERMATA_VM_ASSERT(array->klass()->shape == Shape::reference_array && index >= 0 && index < array->length);
  return array->element_slot(index);
}
inline Ref load_element(Ref array, int32_t index) { return load_reference(element_slot(array, index)); }
inline void store_element(Object* array, int32_t index, Object* value) {
  store_reference(element_slot(array, index), value);
}

}  // namespace fermata::vm
