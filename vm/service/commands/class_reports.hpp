// The commands that show classes and their loaders. None stops the program.
#pragma once

#include "service/commands/command_line.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm::service {

std::string print_class_hierarchy(JavaThread& thread, const CommandLine& line);
std::string print_loader_statistics(JavaThread& thread, const CommandLine& line);
std::string print_loader_tree(JavaThread& thread, const CommandLine& line);
std::string print_metaspace(JavaThread& thread, const CommandLine& line);

}  // namespace fermata::vm::service
