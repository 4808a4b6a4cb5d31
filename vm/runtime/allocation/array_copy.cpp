#include "runtime/allocation/array_copy.hpp"

#include <fmt/core.h>

#include <cstring>

#include "runtime/exceptions/exceptions.hpp"
#include "support/move_memory.hpp"

namespace fermata::vm {
namespace {

std::string element_name(const Class* array_class) {
  return array_class->component->is_primitive() ? array_class->component->name : "object array";
}

[[noreturn]] void throw_bad_types(JavaThread& thread, const Class* from, const Class* to) {
  throw_new(
      thread, errors::array_store,
      !from->is_array() ? fmt::format("arraycopy: source type {} is not an array", from->external_name())
      : !to->is_array() ? fmt::format("arraycopy: destination type {} is not an array", to->external_name())
                        : fmt::format("arraycopy: type mismatch: can not copy {}[] into {}[]",
                                      element_name(from), element_name(to)));
}

[[noreturn]] void throw_bad_range(JavaThread& thread, Handle from, int64_t from_index, Handle to,
                                  int64_t to_index, int32_t count) {
  const auto describe = [](const char* what, int64_t index, Handle array) {
    return fmt::format("arraycopy: {} index {} out of bounds for {}[{}]", what, index,
                       element_name(array->klass()), array->length);
  };
  throw_new(thread, errors::array_index,
            from_index < 0                      ? describe("source", from_index, from)
            : to_index < 0                      ? describe("destination", to_index, to)
            : count < 0                         ? fmt::format("arraycopy: length {} is negative", count)
            : from_index + count > from->length ? describe("last source", from_index + count, from)
                                                : describe("last destination", to_index + count, to));
}

[[noreturn]] void throw_bad_element(JavaThread& thread, const Class* from, const Class* to) {
  throw_new(
      thread, errors::array_store,
      to->is_subtype_of(from)
          ? fmt::format("arraycopy: element type mismatch: can not cast one of the elements of {}[] to the "
                        "type of the destination array, {}",
                        from->external_name(), to->external_name())
          : fmt::format("arraycopy: type mismatch: can not copy {}[] into {}[]", from->external_name(),
                        to->external_name()));
}

void copy_primitives(JavaThread& thread, Handle from, size_t from_index, Handle to, size_t to_index,
                     size_t count) {
  const unsigned shift = from->klass()->element_shift;
  char* const target = to->elements<char>() + (to_index << shift);
  const char* const source = from->elements<char>() + (from_index << shift);
  if (count << shift <= bulk_chunk_size) {
    move_memory(target, source, count << shift);
  } else {
    // An array that holds more than a chunk is large, and so does not move.
    const BlockedScope blocked(thread);
    move_memory(target, source, count << shift);
  }
}

void copy_compatible(JavaThread& thread, Handle from, int32_t from_index, Handle to, int32_t to_index,
                     int32_t count) {
  constexpr int32_t chunk = bulk_chunk_size / sizeof(WideReference) / 2;
  const bool backwards = from_index < to_index;
  for (int32_t done = 0;; thread.poll()) {
    const int32_t size = std::min(count - done, chunk);
    const int32_t offset = backwards ? count - done - size : done;
    copy_references(to->element_slot(to_index + offset), from->element_slot(from_index + offset), size);
    done += size;
    if (done == count) return;
  }
}

// The elements wait in a buffer, so that what is stored is what has been checked, whoever writes to the
// source.
template <typename Encoded>
int32_t copy_fitting(HeapSlot* to, const HeapSlot* from, int32_t count, const Class* wanted) {
  std::array<Encoded, most_checked_references> checked;
  uint32_t fitting_class = wanted->id;
  int32_t index = 0;
#pragma GCC unroll 4
  for (; index < count; ++index) {
    Encoded encoded{};
    // As Barrier::load, which only decodes.
    __atomic_load(reinterpret_cast<const Encoded*>(from) + index, &encoded, __ATOMIC_RELAXED);
    const Object* element = decode_reference(encoded);
    if (element != nullptr && element->class_id != fitting_class) [[unlikely]] {
      if (!element->klass()->is_subtype_of(wanted)) break;
      fitting_class = element->class_id;
    }
    checked[index] = encoded;
  }
  copy_references(to, reinterpret_cast<const HeapSlot*>(checked.data()), index);
  return index;
}

void copy_checking(JavaThread& thread, Handle from, int32_t from_index, Handle to, int32_t to_index,
                   int32_t count) {
  for (int32_t done = 0; done < count; thread.poll()) {
    const int32_t size = std::min(count - done, most_checked_references);
    if (copy_fitting_references(from.get(), from_index + done, to.get(), to_index + done, size) < size)
      throw_bad_element(thread, from->klass()->component, to->klass()->component);
    done += size;
  }
}

}  // namespace

int32_t copy_fitting_references(Object* from, int32_t from_index, Object* to, int32_t to_index,
                                int32_t count) {
  FERMATA_VM_ASSERT(count <= most_checked_references);
  const auto copy = compresses_references() ? copy_fitting<CompressedReference> : copy_fitting<WideReference>;
  return copy(to->element_slot(to_index), from->element_slot(from_index), count, to->klass()->component);
}

void copy_array(JavaThread& thread, Handle from, int32_t from_index, Handle to, int32_t to_index,
                int32_t count) {
  require_non_null(thread, from);
  require_non_null(thread, to);
  const Class *from_class = from->klass(), *to_class = to->klass();
  const bool of_references =
      from_class->shape == Shape::reference_array && to_class->shape == Shape::reference_array;
  if (!of_references && (from_class != to_class || !from_class->is_array())) {
    throw_bad_types(thread, from_class, to_class);
  }
  if ((from_index | to_index | count) < 0 || count > from->length - from_index ||
      count > to->length - to_index) {
    throw_bad_range(thread, from, from_index, to, to_index, count);
  }
  if (!of_references) {
    copy_primitives(thread, from, from_index, to, to_index, count);
  } else if (from_class->is_subtype_of(to_class)) {
    copy_compatible(thread, from, from_index, to, to_index, count);
  } else {
    copy_checking(thread, from, from_index, to, to_index, count);
  }
}

}  // namespace fermata::vm
