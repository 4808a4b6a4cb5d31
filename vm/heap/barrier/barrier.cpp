#include "heap/barrier/barrier.hpp"

#include <algorithm>
#include <cstring>

#include "heap/barrier/remembered_slots.hpp"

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

// Another thread may read any element at any time, and memmove does not promise to tear none.
void copy_slots(HeapSlot* to, const HeapSlot* from, size_t count) {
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

void Barrier::remember_slot(HeapSlot* slot) const noexcept {
  remembered_->add(slot, pages_.is_young(slot->load_without_barrier()));
}

void Barrier::copy(HeapSlot* to, const HeapSlot* from, size_t count) const {
  assert_heap_is_accessible();
  if (count == 0) return;
  std::atomic_thread_fence(std::memory_order_release);  // Pairs with `load`.
  if (pages_.state_of(to) == PageState::young) return copy_slots(to, from, count);
  if (is_marking()) [[unlikely]] {
    for (size_t index = 0; index < count; ++index) snapshot_->remember(to[index].load_without_barrier());
  }
  copy_into_old(to, from, count);
}

// Each value is read once, so what is stored is what was tested, whoever else writes to the source.
void Barrier::copy_into_old(HeapSlot* to, const HeapSlot* from, size_t count) const {
  const PageTable pages = pages_;
  // Neighbours often lie on one page, or are null. A page that holds an old object stays old until a stop.
  uintptr_t old_page = 0;
  const auto copy_element = [&](size_t index) {
    Object* const value = from[index].load_without_barrier();
    const uintptr_t page = reinterpret_cast<uintptr_t>(value) >> PageTable::shift;
    if (page != old_page) {
      if (pages.is_young(value)) [[unlikely]] {
        remember_slot(to + index);
      } else {
        old_page = page;
      }
    }
    to[index].store_without_barrier(value);
  };
  if (to < from || to >= from + count) {
    for (size_t index = 0; index < count; ++index) copy_element(index);
  } else {
    while (count-- > 0) copy_element(count);
  }
}

void Barrier::copy_fields(Object* to, Object* from) const {
  assert_heap_is_accessible();
  const Class* klass = from->klass();
  FERMATA_VM_ASSERT(to->klass() == klass);
  FERMATA_VM_ASSERT(klass->shape == Shape::plain || klass->shape == Shape::class_loader);
  uint32_t done = Object::fields_offset;
  for (const uint32_t offset : klass->reference_offsets) {
    copy_primitive_fields(to, from, done, offset);
    store(to->slot_at(offset), load(from->slot_at(offset)));  // A large object is old from its birth.
    done = offset + heap_slot_size;
  }
  copy_primitive_fields(to, from, done, klass->instance_size);
}

}  // namespace fermata::vm
