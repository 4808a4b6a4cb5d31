// Has the JDK instrument loaded classes: those of events, and on some releases its own streams and Throwable.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm::recorder {

// JVM.retransformClasses, for a Class[]. Throws RuntimeException if the result does not fit its class.
void retransform_classes(JavaThread& thread, Handle classes);

}  // namespace fermata::vm::recorder
