// Which fields and methods a class may use (JVMS 5.4.4), and the security manager's say in packages.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// Never null: a class whose claim fails is its own host. Throws only VirtualMachineErrors.
Class* nest_host_of(JavaThread& thread, Class* klass);

// These throw IllegalAccessError.
void check_member_access(JavaThread& thread, Class* accessor, Class* referenced, const Method& method);
void check_member_access(JavaThread& thread, Class* accessor, Class* referenced, const Field& field);

// Asks the security manager, which may keep a class away from whole packages. `loader` has found the target.
void check_package_access(JavaThread& thread, const Loader* loader, Class* accessor, Class* target);

}  // namespace fermata::vm
