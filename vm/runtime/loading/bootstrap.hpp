// Loads the core classes, whose mirrors need each other.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm {

void load_core_classes(JavaThread& thread);

}  // namespace fermata::vm
