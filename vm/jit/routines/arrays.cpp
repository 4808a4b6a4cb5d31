// Copying, filling and comparing arrays.
#include <immintrin.h>

#include <algorithm>
#include <cstring>

#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {
namespace {

// Storing a reference into an old array may call the collector, and checking one may miss the cache.
constexpr int32_t most_references = 256, most_checks = 64;

// At an element that does not fit, the method stores the same ones again and then throws. The arrays are of
// two classes, so those stores have not changed the source.
Answer copy_checking(Object* from, int32_t from_index, Object* to, int32_t to_index, int32_t count) {
  const Class* component = to->klass()->component;
  uint32_t fitting_class = component->id;
  for (int32_t index = 0; index < count; ++index) {
    Object* element = load_reference(from->element_slot(from_index + index));
    if (element != nullptr && element->class_id != fitting_class) {
      if (!element->klass()->is_subtype_of(component)) return declined;
      fitting_class = element->class_id;
    }
    store_reference(to->element_slot(to_index + index), element);
  }
  return done;
}

// The method handles long copies.
Answer copy(JavaThread& /*thread*/, const Slot* arguments) {
  auto *from = arguments[0].as<Object*>(), *to = arguments[2].as<Object*>();
  const auto from_index = arguments[1].as<int32_t>(), to_index = arguments[3].as<int32_t>(),
             count = arguments[4].as<int32_t>();
  if (from == nullptr || to == nullptr) return declined;
  const Class *source = from->klass(), *klass = to->klass();
  const bool of_references = klass->shape == Shape::reference_array && source->shape == klass->shape;
  if (!of_references && (source != klass || !klass->is_array())) return declined;
  if (!has_range(from, from_index, count) || !has_range(to, to_index, count)) return declined;
  if (of_references) {
    if (!source->is_subtype_of(klass))
      return count <= most_checks ? copy_checking(from, from_index, to, to_index, count) : declined;
    if (count > most_references) return declined;
    copy_references(to->element_slot(to_index), from->element_slot(from_index), count);
    return done;
  }
  const auto bytes = [&](size_t elements) { return elements << klass->element_shift; };
  if (bytes(count) > bulk_chunk_size) return declined;
  std::memmove(to->elements<char>() + bytes(to_index), from->elements<char>() + bytes(from_index),
               bytes(count));
  return done;
}

// Arrays.copyOf and copyOfRange for references. The new array is young, so storing into it is cheap.
Answer copy_into_new(JavaThread& thread, Object* original, int32_t first, int64_t length, Object* mirror) {
  if (!has_range(original, first, 0) || length < 0 || mirror == nullptr) return declined;
  const Class* klass = class_of_mirror(mirror);
  if (klass->shape != Shape::reference_array) return declined;
  const int32_t count = std::min(original->length - first, static_cast<int32_t>(length));
  const bool needs_checks = !original->klass()->is_subtype_of(klass);
  if (needs_checks && count > most_checks) return declined;
  Object* copy = try_new_array(thread, klass, static_cast<int32_t>(length));
  if (copy == nullptr) return declined;
  if (needs_checks) return copy_checking(original, first, copy, 0, count).is_given ? answer(copy) : declined;
  copy_references(copy->element_slot(0), original->element_slot(first), count);
  return answer(copy);
}

Answer copy_of(JavaThread& thread, const Slot* arguments) {
  return copy_into_new(thread, arguments[0].as<Object*>(), 0, arguments[1].as<int32_t>(),
                       arguments[2].as<Object*>());
}

Answer copy_of_range(JavaThread& thread, const Slot* arguments) {
  const auto first = arguments[1].as<int32_t>();
  return copy_into_new(thread, arguments[0].as<Object*>(), first, int64_t{arguments[2].as<int32_t>()} - first,
                       arguments[3].as<Object*>());
}

// Unsafe.copyMemory, between arrays. Memory outside the heap may fault, so the method handles it.
Answer copy_memory(JavaThread& /*thread*/, const Slot* arguments) {
  auto *from = arguments[1].as<Object*>(), *to = arguments[4].as<Object*>();
  const uint64_t size = arguments[7].bits;
  if (from == nullptr || to == nullptr || size > bulk_chunk_size) return declined;
  std::memmove(to->address<char>(arguments[5].bits), from->address<char>(arguments[2].bits), size);
  return done;
}

template <typename T>
Answer equals(JavaThread& thread, const Slot* arguments) {
  auto *one = arguments[0].as<Object*>(), *other = arguments[1].as<Object*>();
  if (one == other || one == nullptr || other == nullptr) return answer(one == other);
  const size_t size = one->length * sizeof(T);
  return answer(one->length == other->length && in_bulk(thread, size, one, other, [&] {
                  return std::memcmp(one->elements<char>(), other->elements<char>(), size) == 0;
                }));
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

// T is unsigned, and stands for every type of its size.
template <typename T>
Answer fill_range(JavaThread& thread, Object* array, int64_t first, int64_t end, Slot value) {
  if (!has_range(array, first, end - first)) return declined;
  T* const elements = array->elements<T>() + first;
  in_bulk(thread, (end - first) * sizeof(T), array, nullptr,
          [&] { fill_elements(elements, end - first, static_cast<T>(value.bits)); });
  return done;
}

template <typename T>
Answer fill(JavaThread& thread, const Slot* arguments) {
  auto* array = arguments[0].as<Object*>();
  return array != nullptr ? fill_range<T>(thread, array, 0, array->length, arguments[1]) : declined;
}

template <typename T>
Answer fill_part(JavaThread& thread, const Slot* arguments) {
  return fill_range<T>(thread, arguments[0].as<Object*>(), arguments[1].as<int32_t>(),
                       arguments[2].as<int32_t>(), arguments[3]);
}

// The index of the first element that differs, or else the complement of how many are left to compare. Memory
// outside the heap may fault, so the method handles it.
Answer mismatch(JavaThread& thread, const Slot* arguments) {
  auto *one = arguments[0].as<Object*>(), *other = arguments[3].as<Object*>();
  if (one == nullptr || other == nullptr) return declined;
  const int32_t shift = arguments[7].as<int32_t>();
  const size_t size = static_cast<size_t>(arguments[6].as<int32_t>()) << shift;
  const char *left = one->address<char>(arguments[1].bits), *right = other->address<char>(arguments[4].bits);
  const size_t offset = in_bulk(thread, size, one, other, [&] { return find_difference(left, right, size); });
  return answer(offset < size ? static_cast<int32_t>(offset >> shift) : ~0);
}

constexpr std::string_view arrays = "java/util/Arrays";

constexpr RoutineEntry entries[] = {
    {"java/lang/System", "arraycopy", "(Ljava/lang/Object;ILjava/lang/Object;II)V", copy},
    {"jdk/internal/util/ArraysSupport", "vectorizedMismatch", "(Ljava/lang/Object;JLjava/lang/Object;JII)I",
     mismatch},
    {"jdk/internal/misc/Unsafe", "copyMemory0", "(Ljava/lang/Object;JLjava/lang/Object;JJ)V", copy_memory},
    {"java/lang/StringLatin1", "equals", "([B[B)Z", equals<uint8_t>},
    {"java/lang/StringUTF16", "equals", "([B[B)Z", equals<uint8_t>},
    {arrays, "copyOf", "([Ljava/lang/Object;ILjava/lang/Class;)[Ljava/lang/Object;", copy_of},
    {arrays, "copyOfRange", "([Ljava/lang/Object;IILjava/lang/Class;)[Ljava/lang/Object;", copy_of_range},
    {arrays, "equals", "([B[B)Z", equals<uint8_t>},
    {arrays, "equals", "([C[C)Z", equals<uint16_t>},
    {arrays, "fill", "([ZZ)V", fill<uint8_t>},
    {arrays, "fill", "([ZIIZ)V", fill_part<uint8_t>},
    {arrays, "fill", "([BB)V", fill<uint8_t>},
    {arrays, "fill", "([BIIB)V", fill_part<uint8_t>},
    {arrays, "fill", "([CC)V", fill<uint16_t>},
    {arrays, "fill", "([CIIC)V", fill_part<uint16_t>},
    {arrays, "fill", "([SS)V", fill<uint16_t>},
    {arrays, "fill", "([SIIS)V", fill_part<uint16_t>},
    {arrays, "fill", "([II)V", fill<uint32_t>},
    {arrays, "fill", "([IIII)V", fill_part<uint32_t>},
    {arrays, "fill", "([FF)V", fill<uint32_t>},
    {arrays, "fill", "([FIIF)V", fill_part<uint32_t>},
    {arrays, "fill", "([JJ)V", fill<uint64_t>},
    {arrays, "fill", "([JIIJ)V", fill_part<uint64_t>},
    {arrays, "fill", "([DD)V", fill<uint64_t>},
    {arrays, "fill", "([DIID)V", fill_part<uint64_t>},
};

}  // namespace

std::span<const RoutineEntry> array_routines() { return entries; }

[[gnu::target("avx2")]] size_t find_difference(const char* one, const char* other, size_t size) {
  size_t offset = 0;
  for (; offset + sizeof(__m256i) <= size; offset += sizeof(__m256i)) {
    const __m256i equal =
        _mm256_cmpeq_epi8(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(one + offset)),
                          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(other + offset)));
    if (const uint32_t differing = ~_mm256_movemask_epi8(equal); differing != 0)
      return offset + std::countr_zero(differing);
  }
  for (; offset + sizeof(uint64_t) <= size; offset += sizeof(uint64_t)) {
    uint64_t left = 0, right = 0;
    std::memcpy(&left, one + offset, sizeof left);
    std::memcpy(&right, other + offset, sizeof right);
    if (left != right) return offset + std::countr_zero(left ^ right) / 8;
  }
  while (offset < size && one[offset] == other[offset]) ++offset;
  return offset;
}

}  // namespace fermata::vm::jit
