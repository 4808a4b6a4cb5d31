#include "heap/barrier/barrier.hpp"

#include <algorithm>
#include <cstring>

#include "heap/barrier/neighbour_copy.hpp"
#include "heap/barrier/remembered_slots.hpp"

namespace fermata::vm {
namespace {

constexpr size_t vector_size = 32;

// Another thread may read any element at any time, and memmove does not promise to tear none. The processor
// may split a vector access, but only between its aligned elements.
//
// The run is read once, so what is stored is what has been inspected, whoever else writes to the source.
template <size_t length, typename Encoded, typename Inspect>
[[gnu::always_inline]] inline void copy_run(Encoded* to, const Encoded* from, Inspect& inspect) {
  std::array<Encoded, length> run;
  std::memcpy(&run, from, sizeof run);
  asm("" : "+m"(run));  // Or the compiler may read the source again, or make a memmove of the loop.
  inspect(to, run);
  std::memcpy(to, &run, sizeof run);
}

// The encoding does not depend on where a slot is, so a copy need not decode.
template <typename Encoded, typename Inspect>
void copy_encoded(Encoded* to, const Encoded* from, size_t count, Inspect inspect) {
  constexpr size_t per_run = vector_size / sizeof(Encoded);
  if (to < from || to >= from + count) {
    size_t index = 0;
    for (; index + per_run <= count; index += per_run) copy_run<per_run>(to + index, from + index, inspect);
    for (; index < count; ++index) copy_run<1>(to + index, from + index, inspect);
  } else {
    for (; count >= per_run; count -= per_run)
      copy_run<per_run>(to + count - per_run, from + count - per_run, inspect);
    while (count-- > 0) copy_run<1>(to + count, from + count, inspect);
  }
}

// `inspect` is shown each run of encoded references, and the place where it is about to be stored.
template <typename Inspect>
void copy_slots(HeapSlot* to, const HeapSlot* from, size_t count, Inspect inspect) {
  if (compresses_references()) {
    copy_encoded(reinterpret_cast<CompressedReference*>(to),
                 reinterpret_cast<const CompressedReference*>(from), count, inspect);
  } else {
    copy_encoded(reinterpret_cast<WideReference*>(to), reinterpret_cast<const WideReference*>(from), count,
                 inspect);
  }
}

// Objects on one page differ only in the low bits of their encodings, unless those are scrambled.
template <typename Encoded, size_t length>
bool lie_on_page_of(const std::array<Encoded, length>& run, Object* object) {
  using Bits = std::underlying_type_t<Encoded>;
  Bits difference = 0;
  for (const Encoded each : run)
    difference |= static_cast<Bits>(each) ^ static_cast<Bits>(encode_reference<Encoded>(object));
  return !scrambles_references() &&
         reinterpret_cast<uintptr_t>(decode_reference(Encoded{difference})) < PageTable::page_size;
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
  remembered_->add(slot, pages_.is_young(load_without_barrier(slot)));
}

void Barrier::copy(HeapSlot* to, const HeapSlot* from, size_t count) const {
  assert_heap_is_accessible();
  if (count == 0) return;
  std::atomic_thread_fence(std::memory_order_release);  // Pairs with `load`.
  if (pages_.state_of(to) == PageState::young) return copy_slots(to, from, count, [](auto*, const auto&) {});
  if (is_marking()) [[unlikely]] {
    for (size_t index = 0; index < count; ++index)
      snapshot_->remember(load_without_barrier(slot_after(to, index)));
  }
  if (!try_copy_neighbours(pages_, to, from, count)) copy_into_old(to, from, count);
}

// Neighbours often lie on one page, or are null. A page that holds an old object stays old until a stop.
void Barrier::copy_into_old(HeapSlot* to, const HeapSlot* from, size_t count) const {
  Object* last_old = nullptr;
  const PageTable pages = pages_;
  copy_slots(to, from, count, [&](auto* place, const auto& run) {
    if (lie_on_page_of(run, last_old)) return;
    for (size_t index = 0; index < run.size(); ++index) {
      if (Object* const value = decode_reference(run[index]); pages.moves_soon(value)) [[unlikely]] {
        remember_slot(reinterpret_cast<HeapSlot*>(place + index));
      } else {
        last_old = value;
      }
    }
  });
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
    done = offset + heap_slot_size();
  }
  copy_primitive_fields(to, from, done, klass->instance_size);
}

}  // namespace fermata::vm
