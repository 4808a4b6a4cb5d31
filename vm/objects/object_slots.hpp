// Where the references of an object are.
#pragma once

#include "objects/class.hpp"

namespace fermata::vm {

// The fields of java.lang.ref.Reference that the collector knows.
namespace reference_fields {
inline constinit FieldOffset referent{"java/lang/ref/Reference", "referent"};
inline constinit FieldOffset next{"java/lang/ref/Reference", "next"};
inline constinit FieldOffset discovered{"java/lang/ref/Reference", "discovered"};
inline constinit FieldOffset timestamp{"java/lang/ref/SoftReference", "timestamp"};  // Of its last use.
}  // namespace reference_fields

inline HeapSlot* slot_of_field(Object* object, const FieldOffset& field) {
  return object->slot_at(field.in(object));
}

inline HeapSlot* referent_slot(Object* reference) {
  return slot_of_field(reference, reference_fields::referent);
}

// Every reference in the object, except a referent. A mirror has the static fields of its class too.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_strong_slot(Object* object, const Class* klass, Visit&& visit) {
  if (klass->shape == Shape::reference_array) {
    const size_t length = object->length;
    for (size_t index = 0; index < length; ++index) visit(object->element_slot(index));
    return;
  }
  for (const uint32_t offset : klass->reference_offsets) visit(object->slot_at(offset));
  if (klass->shape != Shape::mirror) [[likely]]
    return;
  // Null if the class lost a race to be defined.
  if (const Class* mirrored = class_of_mirror(object)) {
    for (const uint32_t offset : mirrored->static_reference_offsets) visit(object->slot_at(offset));
  }
}

template <typename Visit>
void for_each_slot(Object* object, Visit&& visit) {
  for_each_strong_slot(object, object->klass(), visit);
  if (object->klass()->shape == Shape::reference) visit(referent_slot(object));
}

}  // namespace fermata::vm
