// Which members a class inherits, and which methods override which (JVMS 5.4.3 and 5.4.5).
//
// Nothing here checks access, or polls. The time is about linear in the size of the hierarchy, which has no
// bound, so a Java thread calls these in the blocked state.
#pragma once

#include "objects/class.hpp"

namespace fermata::vm {

// Resolution takes any field. For JNI, one of the other kind does not hide the one that is wanted.
enum class FieldKind : uint8_t { any, of_class, of_instance };

// JVMS 5.4.3.2, 5.4.3.3 and 5.4.3.4. Null if absent.
Field* find_inherited_field(Class* klass, std::string_view name, std::string_view descriptor, FieldKind kind);
Method* find_inherited_method(Class* klass, std::string_view name, std::string_view descriptor);

// Whether the access of a virtual method lets a method of `subclass` override it directly.
bool can_override(const Class* subclass, const Method& inherited);

// The lowest method in `klass` and its superclasses that overrides `resolved`, or else `resolved` itself.
Method* find_overrider(Class* klass, Method* resolved);

// Of interface methods with one name and descriptor, those that no other of them overrides (JVMS 5.4.3.3).
std::vector<Method*> maximally_specific(std::vector<Method*> methods);
// Among those of the superinterfaces of `klass`.
std::vector<Method*> maximally_specific_methods(const Class* klass, std::string_view name,
                                                std::string_view descriptor);

// The superinterfaces that are to be initialized with the class, in order (JVMS 5.5, step 7).
std::vector<Class*> superinterfaces_to_initialize(const Class* klass);

}  // namespace fermata::vm
