// Linking (JVMS 5.4.1 and 5.4.2) and initialization (JVMS 5.5).
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

void link_class(JavaThread& thread, Class* klass);
// On return the class is initialized, or this thread is initializing it.
void initialize_class(JavaThread& thread, Class* klass);

// Loads it first. Throws NoClassDefFoundError if the boot loader has no such class.
Class* initialized_boot_class(JavaThread& thread, std::string_view name);

}  // namespace fermata::vm
