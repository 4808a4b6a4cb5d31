// The JDK's modules that a tool needs in a running VM.
#pragma once

#include <string_view>

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// Adds the module even if the program has not asked for it. Throws Java exceptions.
void load_jdk_module(JavaThread& thread, std::string_view name);

}  // namespace fermata::vm::service
