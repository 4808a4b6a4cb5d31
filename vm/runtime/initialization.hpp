// Linking (JVMS 5.4.1 and 5.4.2) and initialization (JVMS 5.5).
#pragma once

#include "runtime/java_thread.hpp"

namespace fermata::vm {

// Whether classes of this loader are checked, as -Xverify says.
bool is_verified(const Loader* loader);

void link_class(JavaThread& thread, Class* klass);
// On return the class is initialized, or this thread is initializing it.
void initialize_class(JavaThread& thread, Class* klass);

}  // namespace fermata::vm
