// Filling and comparing arrays.
#include <algorithm>
#include <bit>

#include "jit/callbacks/byte_runs.hpp"
#include "jit/routines/leaves.hpp"
#include "jit/routines/pieces.hpp"

namespace fermata::vm::jit {
namespace {

template <typename T>
Answer equals(JavaThread* thread, Object* one, Object* other) {
  if (one == other || one == nullptr || other == nullptr) return answer(one == other);
  if (one->length != other->length) return answer(false);
  const size_t size = one->length * sizeof(T);
  return in_bulk(thread, size, one, other, [&] {
    return answer(are_equal_bytes(one->elements<char>(), other->elements<char>(), size));
  });
}

// The first and last stores overlap the aligned ones. None divides an element, so no other thread sees one
// torn.
template <typename T>
[[gnu::target("avx2")]] void fill_elements(T* elements, size_t count, T value) {
  using Vector [[gnu::vector_size(16)]] = T;
  using WideVector [[gnu::vector_size(32)]] = T;
  constexpr size_t lanes = sizeof(Vector) / sizeof(T);
  if (count > 2 * lanes) {
    const WideVector values = WideVector{} + value;
    std::memcpy(elements, &values, sizeof values);
    const size_t first_aligned =
        (sizeof values - reinterpret_cast<uintptr_t>(elements) % sizeof values) / sizeof(T);
#pragma GCC unroll 4
    for (size_t index = first_aligned; index < count - 2 * lanes; index += 2 * lanes)
      std::memcpy(elements + index, &values, sizeof values);
    std::memcpy(elements + count - 2 * lanes, &values, sizeof values);
  } else if (count >= lanes) {
    const Vector values = Vector{} + value;
    std::memcpy(elements, &values, sizeof values);
    std::memcpy(elements + count - lanes, &values, sizeof values);
  } else {
    std::fill_n(elements, count, value);
  }
}

// Bits is unsigned, and stands for every type of its size. Value is how the method takes it.
template <typename Bits, typename Value>
Answer fill_part(JavaThread* thread, Object* array, int32_t first, int32_t end, Value value) {
  const int64_t count = int64_t{end} - first;
  if (!has_range(array, first, count)) return declined;
  return in_bulk(thread, count * sizeof(Bits), array, nullptr, [&] {
    fill_elements(array->elements<Bits>() + first, count, static_cast<Bits>(Slot::of(value).bits));
    return done;
  });
}

template <typename Bits, typename Value>
Answer fill(JavaThread* thread, Object* array, Value value) {
  return array != nullptr ? fill_part<Bits>(thread, array, 0, array->length, value) : declined;
}

template <typename Encoded>
void fill_encoded(HeapSlot* first, size_t count, Object* value) {
  using Bits = std::underlying_type_t<Encoded>;
  std::atomic_thread_fence(std::memory_order_release);  // Pairs with Barrier::load.
  fill_elements(reinterpret_cast<Bits*>(first), count, static_cast<Bits>(encode_reference<Encoded>(value)));
}

void fill_slots(Object* array, size_t first, size_t count, Object* value) {
  if (java_barrier.watches_stores(array, value)) {
    for (size_t index = first; index < first + count; ++index)
      store_reference(array->element_slot(index), value);
  } else if (compresses_references()) {
    fill_encoded<CompressedReference>(array->element_slot(first), count, value);
  } else {
    fill_encoded<WideReference>(array->element_slot(first), count, value);
  }
}

Answer fill_part_with_reference(JavaThread* thread, Object* array, int32_t first, int32_t end,
                                Object* value) {
  const int64_t count = int64_t{end} - first;
  if (!has_range(array, first, count)) return declined;
  if (value != nullptr && !value->klass()->is_subtype_of(array->klass()->component)) return declined;
  const auto fill_piece = [&](size_t start, size_t size) { fill_slots(array, first + start, size, value); };
  if (count <= references_between_polls) {
    fill_piece(0, count);
  } else {
    if (thread == nullptr) return declined;
    in_pieces(*thread, count, references_between_polls, fill_piece, array, value);
  }
  return done;
}

Answer fill_with_reference(JavaThread* thread, Object* array, Object* value) {
  return array != nullptr ? fill_part_with_reference(thread, array, 0, array->length, value) : declined;
}

// The index of the first element that differs, or else the complement of how many are left to compare. Memory
// outside the heap may fault, so the method handles it.
Answer mismatch(JavaThread* thread, Object* one, int64_t one_offset, Object* other, int64_t other_offset,
                int32_t count, int32_t shift) {
  if (one == nullptr || other == nullptr) return declined;
  const size_t size = static_cast<size_t>(count) << shift;
  return in_bulk(thread, size, one, other, [&] {
    const size_t offset =
        find_difference(one->address<char>(one_offset), other->address<char>(other_offset), size);
    return answer(offset < size ? static_cast<int32_t>(offset >> shift) : ~0);
  });
}

constexpr std::string_view arrays = "java/util/Arrays";

constexpr RoutineEntry entries[] = {
    {"jdk/internal/util/ArraysSupport", "vectorizedMismatch", "(Ljava/lang/Object;JLjava/lang/Object;JII)I",
     with_leaf<mismatch>()},
    {"java/lang/StringLatin1", "equals", "([B[B)Z", with_leaf<equals<uint8_t>>()},
    {"java/lang/StringUTF16", "equals", "([B[B)Z", with_leaf<equals<uint8_t>>()},
    {arrays, "equals", "([B[B)Z", with_leaf<equals<uint8_t>>()},
    {arrays, "equals", "([C[C)Z", with_leaf<equals<uint16_t>>()},
    {arrays, "fill", "([ZZ)V", with_leaf<fill<uint8_t, int32_t>>(Type::boolean)},
    {arrays, "fill", "([ZIIZ)V", with_leaf<fill_part<uint8_t, int32_t>>(Type::boolean)},
    {arrays, "fill", "([BB)V", with_leaf<fill<uint8_t, int32_t>>(Type::byte)},
    {arrays, "fill", "([BIIB)V", with_leaf<fill_part<uint8_t, int32_t>>(Type::byte)},
    {arrays, "fill", "([CC)V", with_leaf<fill<uint16_t, int32_t>>(Type::character)},
    {arrays, "fill", "([CIIC)V", with_leaf<fill_part<uint16_t, int32_t>>(Type::character)},
    {arrays, "fill", "([SS)V", with_leaf<fill<uint16_t, int32_t>>(Type::short_integer)},
    {arrays, "fill", "([SIIS)V", with_leaf<fill_part<uint16_t, int32_t>>(Type::short_integer)},
    {arrays, "fill", "([II)V", with_leaf<fill<uint32_t, int32_t>>(Type::integer)},
    {arrays, "fill", "([IIII)V", with_leaf<fill_part<uint32_t, int32_t>>(Type::integer)},
    {arrays, "fill", "([FF)V", with_leaf<fill<uint32_t, float>>(Type::single_float)},
    {arrays, "fill", "([FIIF)V", with_leaf<fill_part<uint32_t, float>>(Type::single_float)},
    {arrays, "fill", "([JJ)V", with_leaf<fill<uint64_t, int64_t>>(Type::long_integer)},
    {arrays, "fill", "([JIIJ)V", with_leaf<fill_part<uint64_t, int64_t>>(Type::long_integer)},
    {arrays, "fill", "([DD)V", with_leaf<fill<uint64_t, double>>(Type::double_float)},
    {arrays, "fill", "([DIID)V", with_leaf<fill_part<uint64_t, double>>(Type::double_float)},
    {arrays, "fill", "([Ljava/lang/Object;Ljava/lang/Object;)V",
     with_leaf<fill_with_reference>(Type::reference)},
    {arrays, "fill", "([Ljava/lang/Object;IILjava/lang/Object;)V",
     with_leaf<fill_part_with_reference>(Type::reference)},
};

}  // namespace

std::span<const RoutineEntry> array_routines() { return entries; }

}  // namespace fermata::vm::jit
