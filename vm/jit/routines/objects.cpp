// The common cases of native methods that hot code calls: hashes, clones, new arrays and clocks.
#include <cstring>

#include "heap/spaces/spaces.hpp"
#include "jit/routines/routine.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/monitors/identity_hash.hpp"
#include "runtime/monitors/monitors.hpp"
#include "support/clocks.hpp"

namespace fermata::vm::jit {
namespace {

Answer hash(JavaThread& thread, const Slot* arguments) {
  if (arguments->bits == 0) return answer(0);
  const int32_t found = try_identity_hash(thread, arguments->as<Object*>());
  return found != 0 ? answer(found) : declined;
}

// The copy comes from the thread's buffer.
Answer clone_array(JavaThread& thread, Object* original) {
  const Class* klass = original->klass();
  Object* copy = try_new_array(thread, klass, original->length);
  if (copy == nullptr) return declined;
  if (klass->shape == Shape::reference_array) {
    copy_references(copy->element_slot(0), original->element_slot(0), copy->length);
  } else {
    std::memcpy(copy->elements<char>(), original->elements<char>(),
                static_cast<size_t>(copy->length) << klass->element_shift);
  }
  return answer(copy);
}

Answer clone(JavaThread& thread, const Slot* arguments) {
  auto* original = arguments->as<Object*>();
  const Class* klass = original->klass();
  if (klass->is_array()) return clone_array(thread, original);
  if (klass->shape != Shape::plain || klass->has_finalizer || klass->instance_size > kib ||
      !klass->is_subtype_of(core.cloneable))
    return declined;
  Object* copy = try_allocate(thread, klass, klass->instance_size);
  if (copy == nullptr) return declined;
  // The copy is young, so it needs no barrier. Whole words tear no field that another thread is writing.
  for (size_t offset = Object::fields_offset; offset < klass->instance_size; offset += sizeof(uint64_t))
    *copy->address<uint64_t>(offset) = __atomic_load_n(original->address<uint64_t>(offset), __ATOMIC_RELAXED);
  return answer(copy);
}

Answer new_array_of(JavaThread& thread, const Slot* arguments) {
  auto* mirror = arguments[0].as<Object*>();
  // Pairs with the store in array_class_of.
  const Class* klass =
      mirror != nullptr ? class_of_mirror(mirror)->array_class.load(std::memory_order_acquire) : nullptr;
  Object* array = klass != nullptr ? try_new_array(thread, klass, arguments[1].as<int32_t>()) : nullptr;
  return array != nullptr ? answer(array) : declined;
}

Answer length_of(JavaThread& /*thread*/, const Slot* arguments) {
  const auto* array = arguments->as<Object*>();
  return array != nullptr && array->klass()->is_array() ? answer(array->length) : declined;
}

Answer holds_lock(JavaThread& thread, const Slot* arguments) {
  return arguments->bits != 0 ? answer(holds_monitor(thread, arguments->as<Object*>())) : declined;
}

Answer nanoseconds(JavaThread& /*thread*/, const Slot* /*arguments*/) {
  return answer(monotonic_nanoseconds());
}

Answer milliseconds(JavaThread& /*thread*/, const Slot* /*arguments*/) {
  return answer(milliseconds_since_epoch());
}

constexpr std::string_view object = "java/lang/Object", system = "java/lang/System",
                           arrays = "java/lang/reflect/Array";

constexpr RoutineEntry entries[] = {
    {object, "hashCode", "()I", hash},
    {object, "clone", "()Ljava/lang/Object;", clone},
    {system, "identityHashCode", "(Ljava/lang/Object;)I", hash},
    {system, "nanoTime", "()J", nanoseconds},
    {system, "currentTimeMillis", "()J", milliseconds},
    {arrays, "newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;", new_array_of},
    {arrays, "getLength", "(Ljava/lang/Object;)I", length_of},
    {"java/lang/Thread", "holdsLock", "(Ljava/lang/Object;)Z", holds_lock},
};

}  // namespace

std::span<const RoutineEntry> object_routines() { return entries; }

Object* try_new_array(JavaThread& thread, const Class* klass, int32_t length) {
  if (length < 0 || klass->array_size(length) > large_object_threshold) return nullptr;
  Object* array = try_allocate(thread, klass, klass->array_size(length));
  if (array != nullptr) array->length = length;
  return array;
}

}  // namespace fermata::vm::jit
