// Calls from Java to C through the foreign function API.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

// The entry of MethodHandle.linkToNative, whose last argument is a NativeEntryPoint.
Slot call_foreign_function(JavaThread& thread, Method* method, Slot* arguments);

}  // namespace fermata::vm
