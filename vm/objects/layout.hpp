// Works out where a new class's fields and dispatch entries go.
#pragma once

#include "objects/class.hpp"

namespace fermata::vm {

// Needs name, flags, loader, super and interfaces, and the file if there is one. Throws ClassFileError if
// the class overrides a final method.
void lay_out_class(Class& klass, MethodEntry interpreted_entry, MethodEntry native_entry);

// Fills in all that follows from `info`.
void describe_method(Method& method, Class* holder, const MethodInfo& info);

}  // namespace fermata::vm
