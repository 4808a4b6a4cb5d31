// The diagnostic commands, in one table that serves jcmd and the DiagnosticCommand bean.
#pragma once

#include <string>
#include <vector>

#include "platform/release.hpp"
#include "service/commands/command_line.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// Whether the bean offers a command, and which permission a security manager then asks for.
enum class CommandAccess : uint8_t { monitors, controls, reads_properties, socket_only };

// The texts are literals.
struct Command {
  std::string_view name, syntax, summary;
  // In the running state. Returns UTF-8, and throws CommandError and Java exceptions.
  std::string (*run)(JavaThread&, const CommandLine&);
  CommandAccess access = CommandAccess::monitors;
  bool Release::*needs = nullptr;
  // For a command with free_syntax: what help shows in place of that.
  std::string (*explain)(JavaThread&, std::string_view name) = nullptr;
};

std::vector<const Command*> commands_for(CommandSource source);
// Throws CommandError.
const Command& command_named(std::string_view name, CommandSource source);

// A name and its arguments. An empty line or a comment does nothing. Throws as Command::run does.
std::string run_command(JavaThread& thread, std::string_view line, CommandSource source);

// The system properties, or those that are meant for tools, as Properties.store writes them.
std::string serialized_properties(JavaThread& thread, bool for_tools);

}  // namespace fermata::vm::service
