// Primitive values as java.lang.Integer and its kin.
#pragma once

#include <optional>

#include "threads/handles.hpp"

namespace fermata::vm {

struct Primitive {
  Type type;
  Slot value;
};

// Always a new box, as reflection makes them.
Ref box(JavaThread& thread, Primitive primitive);
// Empty for null and for anything but a box.
std::optional<Primitive> unbox(Ref object);
// An identity or widening conversion (JLS 5.1.2); empty if there is none.
std::optional<Slot> widen(Primitive primitive, Type to);

Slot load_primitive(Type type, const void* address);
void store_primitive(Type type, void* address, Slot value);

}  // namespace fermata::vm
