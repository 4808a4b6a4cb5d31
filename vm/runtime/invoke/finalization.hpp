// When objects become finalizable.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

// An object becomes finalizable each time that Object.<init> returns (JLS 12.6.1), and a clone at once. Does
// nothing if its class has no finalizer.
void register_finalizer(JavaThread& thread, Handle object);
bool is_object_constructor(const Method& method);

// Object.clone, without its look for Cloneable.
Ref clone_object(JavaThread& thread, Handle original);

}  // namespace fermata::vm
