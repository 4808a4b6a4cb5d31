// Access control (JVMS 5.4.4): nests, packages and modules.
#pragma once

#include <string>

#include "runtime/java_thread.hpp"
#include "runtime/pool.hpp"

namespace fermata::vm {

// Whether one of the class constants has the name of `klass`. Loads nothing.
bool lists_class(JavaThread& thread, const Pool& pool, std::span<const uint16_t> indices, const Class& klass);

// Never null: a class whose claim fails is its own host. Throws only VirtualMachineErrors.
Class* nest_host_of(JavaThread& thread, Class* klass);

// The JDK's generated reflection accessors, which are neither verified nor held to access rules.
bool is_reflection_accessor(const Class* klass);
bool is_accessor_loader(const Loader* loader);

bool can_access_class(Class* accessor, Class* target);
// These throw IllegalAccessError.
void check_class_access(JavaThread& thread, Class* accessor, Class* target);
void check_member_access(JavaThread& thread, Class* accessor, Class* referenced, const Method& method);
void check_member_access(JavaThread& thread, Class* accessor, Class* referenced, const Field& field);

// Asks the security manager, which may keep a class away from whole packages. `loader` has found the target.
void check_package_access(JavaThread& thread, const Loader* loader, Class* accessor, Class* target);

// For messages, as HotSpot words them: "'app'", and "A and B are in unnamed module of loader 'app'".
std::string describe_loader(const Loader* loader);
std::string describe_origin(Class* klass);
std::string describe_origins(Class* first, Class* second);
// Why a public class is out of reach.
std::string describe_module_refusal(JavaThread& thread, Class* accessor, Class* target);

}  // namespace fermata::vm
