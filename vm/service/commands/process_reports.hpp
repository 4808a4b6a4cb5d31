// The commands that show the process, and some of the VM's tables. None stops the program.
#pragma once

#include "service/commands/command_line.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm::service {

std::string print_finalizer_queue(JavaThread& thread, const CommandLine& line);
std::string print_memory_map(JavaThread& thread, const CommandLine& line);
std::string print_native_heap(JavaThread& thread, const CommandLine& line);
std::string print_string_table(JavaThread& thread, const CommandLine& line);
std::string print_vm_info(JavaThread& thread, const CommandLine& line);
std::string trim_native_heap(JavaThread& thread, const CommandLine& line);

}  // namespace fermata::vm::service
