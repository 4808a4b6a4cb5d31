// The commands of jcmd.
#pragma once

#include <string>

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// One command on each line. Throws CommandError and Java exceptions.
std::string run_commands(JavaThread& thread, std::string_view lines);

// The system properties, or those that are meant for tools, as Properties.store writes them.
std::string serialized_properties(JavaThread& thread, bool for_tools);

}  // namespace fermata::vm::service
