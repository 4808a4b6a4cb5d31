// What the user has asked to happen at an OutOfMemoryError.
#pragma once

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// In HotSpot's order: a heap dump, agents, commands, and then a crash or an exit. `clean_up` precedes the
// exit.
void report_exhaustion(JavaThread& thread, std::string_view message, void (*clean_up)());

}  // namespace fermata::vm::service
