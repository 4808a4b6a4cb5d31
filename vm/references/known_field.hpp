// Typed access to the fields of the JDK's classes.
#pragma once

#include "references/handle.hpp"

namespace fermata::vm {

// An instance field of a JDK class. T is Ref, a Java primitive, or a pointer in a field that the VM adds.
// Declare one where it is used: constinit KnownField<Ref> name{"java/lang/Thread", "name"};
template <typename T>
class KnownField : public FieldOffset {
 public:
  using FieldOffset::FieldOffset;

  T get(Ref object) const {
    if constexpr (std::is_same_v<T, Ref>) {
      return load_reference(slot_of_field(object, *this));
    } else {
      return *object->address<T>(in(object));
    }
  }
  void set(Ref object, T value) const {
    if constexpr (std::is_same_v<T, Ref>) {
      store_reference(slot_of_field(object, *this), value);
    } else {
      *object->address<T>(in(object)) = value;
    }
  }
  // Reads the handle after `value` is computed, so computing it may allocate.
  void set(Handle object, T value) const { set(object.get(), value); }

  // For a volatile primitive field.
  std::atomic_ref<T> atomic(Ref object) const { return std::atomic_ref<T>(*object->address<T>(in(object))); }
};

}  // namespace fermata::vm
