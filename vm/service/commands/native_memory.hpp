// VM.native_memory: the process's memory by purpose. It is measured when asked for, and stops nobody.
#pragma once

#include "service/commands/command_line.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm::service {

std::string print_native_memory(JavaThread& thread, const CommandLine& line);
// For -XX:+PrintNMTStatistics.
std::string summarize_native_memory(JavaThread& thread);

}  // namespace fermata::vm::service
