// The faults in options that JNI_CreateJavaVM answers differently from a bad value, as HotSpot's does.
#pragma once

#include "support/basics.hpp"

namespace fermata::vm {

// Neither an option that the VM knows, nor a -XX flag.
struct UnknownOption : StartupError {};

// Heap sizes that are each well-formed, and that no VM can start with.
struct ImpossibleHeap : StartupError {};

}  // namespace fermata::vm
