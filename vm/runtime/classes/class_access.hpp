// Which classes a class may use (JVMS 5.4.4): packages and modules.
#pragma once

#include <string>

#include "objects/pool.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

// Whether one of the class constants has the name of `klass`. Loads nothing.
bool lists_class(JavaThread& thread, const Pool& pool, std::span<const uint16_t> indices, const Class& klass);

// The JDK's generated reflection accessors, which are neither verified nor held to access rules.
bool is_reflection_accessor(const Class* klass);

bool can_access_class(Class* accessor, Class* target);
// Throws IllegalAccessError.
void check_class_access(JavaThread& thread, Class* accessor, Class* target);

// Why a public class is out of reach.
std::string describe_module_refusal(JavaThread& thread, Class* accessor, Class* target);

}  // namespace fermata::vm
