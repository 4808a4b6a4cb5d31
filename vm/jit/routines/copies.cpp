// System.arraycopy, and new arrays that are copies.
#include <algorithm>

#include "jit/callbacks/byte_runs.hpp"
#include "jit/routines/leaves.hpp"
#include "jit/routines/pieces.hpp"
#include "objects/core_classes.hpp"

namespace fermata::vm::jit {
namespace {

// Barrier::copy for a young target, of which the collector need hear nothing. That array is small.
void copy_into_young(HeapSlot* to, const HeapSlot* from, size_t count) {
  FERMATA_VM_ASSERT(count == 0 || java_barrier.pages().is_young(to));
  std::atomic_thread_fence(std::memory_order_release);  // Pairs with Barrier::load.
  move_by_vectors(reinterpret_cast<char*>(to), reinterpret_cast<const char*>(from), count * heap_slot_size());
}

// At an element that does not fit, the method stores the same ones again and then throws. The arrays are of
// two classes, so those stores have not changed the source.
bool copy_checking(Object* from, int32_t from_index, Object* to, int32_t to_index, int32_t count) {
  return count <= most_checked_references &&
         copy_fitting_references(from, from_index, to, to_index, count) == count;
}

[[gnu::noinline]] void copy_in_pieces(JavaThread& thread, Object* from, size_t from_index, Object* to,
                                      size_t to_index, size_t count) {
  const bool goes_backwards = from == to && from_index < to_index;
  const auto copy_piece = [&](size_t start, size_t size) {
    const size_t offset = goes_backwards ? count - start - size : start;
    copy_references(to->element_slot(to_index + offset), from->element_slot(from_index + offset), size);
  };
  in_pieces(thread, count, references_between_polls, copy_piece, from, to);
}

// Leaves to the method the long copies of references that need checks.
Answer copy(JavaThread* thread, Object* from, int32_t from_index, Object* to, int32_t to_index,
            int32_t count) {
  if (from == nullptr || to == nullptr) return declined;
  const Class *source = from->klass(), *klass = to->klass();
  const bool of_references = klass->shape == Shape::reference_array && source->shape == klass->shape;
  if (!of_references && (source != klass || !klass->is_array())) return declined;
  if (!has_range(from, from_index, count) || !has_range(to, to_index, count)) return declined;
  if (!of_references) {
    const auto bytes = [&](size_t elements) { return elements << klass->element_shift; };
    return in_bulk(thread, bytes(count), from, to, [&] {
      move_bytes(to->elements<char>() + bytes(to_index), from->elements<char>() + bytes(from_index),
                 bytes(count));
      return done;
    });
  }
  if (!source->component->is_subtype_of(klass->component))
    return copy_checking(from, from_index, to, to_index, count) ? done : declined;
  if (java_barrier.pages().is_young(to) && count * heap_slot_size() <= bulk_chunk_size) {
    copy_into_young(to->element_slot(to_index), from->element_slot(from_index), count);
    return done;
  }
  if (count <= references_between_polls) {
    copy_references(to->element_slot(to_index), from->element_slot(from_index), count);
  } else {
    if (thread == nullptr) return declined;
    copy_in_pieces(*thread, from, from_index, to, to_index, count);
  }
  return done;
}

// Arrays.copyOf and copyOfRange for references.
Answer copy_into_new(JavaThread& thread, Object* original, int32_t first, int64_t length, Object* mirror) {
  if (!has_range(original, first, 0) || length < 0 || length > INT32_MAX || mirror == nullptr)
    return declined;
  const Class* source = original->klass();
  const Class* klass = mirror == source->mirror_object ? source : class_of_mirror(mirror);
  if (klass->shape != Shape::reference_array) return declined;
  const int32_t count = std::min(original->length - first, static_cast<int32_t>(length));
  const bool needs_checks = klass != source && !source->component->is_subtype_of(klass->component);
  if (needs_checks && count > most_checked_references) return declined;
  Object* copy = try_new_array(thread, klass, static_cast<int32_t>(length));
  if (copy == nullptr) return declined;
  if (needs_checks) return copy_checking(original, first, copy, 0, count) ? answer(copy) : declined;
  copy_into_young(copy->element_slot(0), original->element_slot(first), count);
  return answer(copy);
}

Answer copy_of(JavaThread& thread, Object* original, int32_t length, Object* mirror) {
  return copy_into_new(thread, original, 0, length, mirror);
}

Answer copy_of_range(JavaThread& thread, Object* original, int32_t first, int32_t end, Object* mirror) {
  return copy_into_new(thread, original, first, int64_t{end} - first, mirror);
}

// The copy is young, so it needs no barrier. No access tears a field that another thread is writing.
Answer clone(JavaThread& thread, Object* original) {
  const Class* klass = original->klass();
  const size_t size = object_size(original, klass);
  const bool is_plain = klass->is_array() || (klass->shape == Shape::plain && !klass->has_finalizer &&
                                              klass->is_subtype_of(core.cloneable));
  Object* copy = is_plain && size <= large_object_threshold ? try_allocate(thread, klass, size) : nullptr;
  if (copy == nullptr) return declined;
  constexpr size_t header = Object::fields_offset;
  move_by_vectors(copy->address<char>(header), original->address<char>(header), size - header);
  return answer(copy);
}

constexpr std::string_view arrays = "java/util/Arrays";

constexpr RoutineEntry entries[] = {
    {"java/lang/System", "arraycopy", "(Ljava/lang/Object;ILjava/lang/Object;II)V",
     with_leaf<copy>(writes_anything)},
    {"java/lang/Object", "clone", "()Ljava/lang/Object;", with_leaf<clone>()},
    {arrays, "copyOf", "([Ljava/lang/Object;ILjava/lang/Class;)[Ljava/lang/Object;", with_leaf<copy_of>()},
    {arrays, "copyOfRange", "([Ljava/lang/Object;IILjava/lang/Class;)[Ljava/lang/Object;",
     with_leaf<copy_of_range>()},
};

}  // namespace

std::span<const RoutineEntry> copy_routines() { return entries; }

}  // namespace fermata::vm::jit
