// Works out where a new class's fields and dispatch entries go.
#pragma once

#include "objects/class.hpp"

namespace fermata::vm {

// Needs name, flags, loader, super and interfaces, and the file if there is one. Throws ClassFileError if
// the class overrides a final method. Returns the facts about its superclasses that it makes true. Does not
// poll.
std::vector<const SubclassFact*> lay_out_class(Class& klass, MethodEntry interpreted_entry,
                                               MethodEntry native_entry);

// Fills in all that follows from `info`.
void describe_method(Method& method, Class* holder, const MethodInfo& info);
// The same but for the holder, name and descriptor, which other threads read in the blocked state.
void describe_code(Method& method, const MethodInfo& info);

}  // namespace fermata::vm
