// The common cases of native methods that hot code calls: hashes, clones, and questions about classes.
#include <cstring>

#include "jit/routines/routine.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/monitors/identity_hash.hpp"

namespace fermata::vm::jit {
namespace {

constexpr size_t largest_new_array = 4 * kib;

Class* class_in(Slot mirror) { return class_of_mirror(mirror.as<Object*>()); }

Answer hash(JavaThread& thread, const Slot* arguments) {
  if (arguments->bits == 0) return answer(0);
  const int32_t found = try_identity_hash(thread, arguments->as<Object*>());
  return found != 0 ? answer(found) : declined;
}

Object* try_new_array(JavaThread& thread, const Class* klass, int32_t length) {
  if (length < 0 || klass->array_size(length) > largest_new_array) return nullptr;
  Object* array = try_allocate(thread, klass, klass->array_size(length));
  if (array != nullptr) array->length = length;
  return array;
}

// The copy comes from the thread's buffer.
Answer clone_array(JavaThread& thread, const Slot* arguments) {
  auto* original = arguments->as<Object*>();
  const Class* klass = original->klass();
  Object* copy = klass->is_array() ? try_new_array(thread, klass, original->length) : nullptr;
  if (copy == nullptr) return declined;
  if (klass->shape == Shape::reference_array) {
    for (int32_t index = 0; index < copy->length; ++index)
      java_barrier.initialize(element_slot(copy, index), load_element(original, index));
  } else {
    std::memcpy(copy->elements<char>(), original->elements<char>(),
                static_cast<size_t>(copy->length) << klass->element_shift);
  }
  return answer(copy);
}

Answer new_array_of(JavaThread& thread, const Slot* arguments) {
  // Pairs with the store in array_class_of.
  const Class* klass =
      arguments->bits != 0 ? class_in(arguments[0])->array_class.load(std::memory_order_acquire) : nullptr;
  Object* array = klass != nullptr ? try_new_array(thread, klass, arguments[1].as<int32_t>()) : nullptr;
  return array != nullptr ? answer(array) : declined;
}

template <bool (Class::*question)() const>
Answer ask(JavaThread& /*thread*/, const Slot* arguments) {
  return answer((class_in(*arguments)->*question)());
}

Answer is_instance(JavaThread& /*thread*/, const Slot* arguments) {
  return answer(arguments[1].bits != 0 &&
                arguments[1].as<Object*>()->klass()->is_subtype_of(class_in(arguments[0])));
}

Answer is_assignable_from(JavaThread& /*thread*/, const Slot* arguments) {
  return arguments[1].bits != 0 ? answer(class_in(arguments[1])->is_subtype_of(class_in(arguments[0])))
                                : declined;
}

Answer nanoseconds(JavaThread& /*thread*/, const Slot* /*arguments*/) {
  return answer(monotonic_nanoseconds());
}

constexpr std::string_view object = "java/lang/Object", system = "java/lang/System",
                           mirror = "java/lang/Class";

constexpr RoutineEntry entries[] = {
    {object, "hashCode", "()I", hash},
    {object, "clone", "()Ljava/lang/Object;", clone_array},
    {system, "identityHashCode", "(Ljava/lang/Object;)I", hash},
    {system, "nanoTime", "()J", nanoseconds},
    {"java/lang/reflect/Array", "newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;", new_array_of},
    {mirror, "isArray", "()Z", ask<&Class::is_array>},
    {mirror, "isPrimitive", "()Z", ask<&Class::is_primitive>},
    {mirror, "isInterface", "()Z", ask<&Class::is_interface>},
    {mirror, "isInstance", "(Ljava/lang/Object;)Z", is_instance},
    {mirror, "isAssignableFrom", "(Ljava/lang/Class;)Z", is_assignable_from},
};

}  // namespace

std::span<const RoutineEntry> object_routines() { return entries; }

}  // namespace fermata::vm::jit
