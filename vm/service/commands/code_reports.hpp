// The commands that show what the compiler has made, and has yet to make. None stops the program.
#pragma once

#include "service/commands/command_line.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm::service {

std::string print_code_cache(JavaThread& thread, const CommandLine& line);
std::string print_code_list(JavaThread& thread, const CommandLine& line);
std::string write_perf_map(JavaThread& thread, const CommandLine& line);
std::string print_compile_queue(JavaThread& thread, const CommandLine& line);

}  // namespace fermata::vm::service
