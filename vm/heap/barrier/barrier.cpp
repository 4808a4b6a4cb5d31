#include "heap/barrier/barrier.hpp"

#include <cstring>

namespace fermata::vm {
namespace {

constexpr size_t vector_size = 32, slots_per_vector = vector_size / heap_slot_size;

void copy_one(HeapSlot* to, const HeapSlot* from) { to->store_without_barrier(from->load_without_barrier()); }

// The encoding does not depend on where a slot is. The processor may split a vector access, but only between
// its aligned elements.
void copy_vector(void* to, const void* from) {
  std::array<char, vector_size> bytes;
  std::memcpy(&bytes, from, sizeof bytes);
  std::memcpy(to, &bytes, sizeof bytes);
  asm("");  // Or the compiler may make a memmove of the loop.
}

// Atomic only so that a racing store is not torn. It has no partner.
template <typename Unit>
void copy_unit(Object* to, Object* from, uint32_t& offset) {
  *to->address<Unit>(offset) = __atomic_load_n(from->address<Unit>(offset), __ATOMIC_RELAXED);
  offset += sizeof(Unit);
}

// Both ends are multiples of four, and every long or double between them is aligned.
void copy_primitive_fields(Object* to, Object* from, uint32_t offset, uint32_t end) {
  if (offset < end && offset % sizeof(uint64_t) != 0) copy_unit<uint32_t>(to, from, offset);
  while (offset + sizeof(uint64_t) <= end) copy_unit<uint64_t>(to, from, offset);
  if (offset < end) copy_unit<uint32_t>(to, from, offset);
}

}  // namespace

void Barrier::begin_marking(Snapshot& snapshot) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(!is_marking());
  snapshot_ = &snapshot;
}

void Barrier::end_marking() {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(is_marking());
  snapshot_ = nullptr;
}

void Barrier::copy(HeapSlot* to, const HeapSlot* from, size_t count) const {
  assert_heap_is_accessible();
  if (count == 0) return;
  if (is_marking()) [[unlikely]] {
    for (size_t index = 0; index < count; ++index) before_overwriting(to + index);
  }
  // Another thread may read any element at any time, and memmove does not promise to tear none. The fence
  // pairs with `load`.
  std::atomic_thread_fence(std::memory_order_release);
  if (to < from || to >= from + count) {
    size_t index = 0;
    for (; index + slots_per_vector <= count; index += slots_per_vector)
      copy_vector(to + index, from + index);
    for (; index < count; ++index) copy_one(to + index, from + index);
  } else {
    size_t index = count;
    for (; index >= slots_per_vector; index -= slots_per_vector)
      copy_vector(to + index - slots_per_vector, from + index - slots_per_vector);
    while (index-- > 0) copy_one(to + index, from + index);
  }
  card_table_.dirty(to, count * heap_slot_size);
}

// The slots of `to` are null, so the marker misses nothing. But a large object may be old from its birth.
void Barrier::copy_fields(Object* to, Object* from) const {
  assert_heap_is_accessible();
  const Class* klass = from->klass();
  FERMATA_VM_ASSERT(to->klass() == klass);
  FERMATA_VM_ASSERT(klass->shape == Shape::plain || klass->shape == Shape::class_loader);
  std::atomic_thread_fence(std::memory_order_release);  // Pairs with `load`.
  uint32_t done = Object::fields_offset;
  for (const uint32_t offset : klass->reference_offsets) {
    copy_primitive_fields(to, from, done, offset);
    copy_one(to->slot_at(offset), from->slot_at(offset));
    card_table_.dirty(to->slot_at(offset));
    done = offset + heap_slot_size;
  }
  copy_primitive_fields(to, from, done, klass->instance_size);
}

}  // namespace fermata::vm
