#include "service/attach/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "collector/generational_collector.hpp"
#include "logging/log_setup.hpp"
#include "natives/java_values.hpp"
#include "natives/management/thread_dump.hpp"
#include "options/flags.hpp"
#include "options/options.hpp"
#include "platform/counters.hpp"
#include "platform/release.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"
#include "service/agents/agents.hpp"
#include "service/attach/command_line.hpp"
#include "service/facts/jdk_modules.hpp"
#include "service/facts/vm_counters.hpp"
#include "service/facts/vm_identity.hpp"
#include "service/heap_inspection/heap_reports.hpp"
#include "service/stops/summary.hpp"
#include "support/clocks.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm::service {
namespace {

std::string print_histogram(JavaThread& thread, const CommandLine& line) {
  return class_histogram(thread, !line.is_on("-all"));
}

std::string dump(JavaThread& thread, const CommandLine& line) {
  return dump_heap_and_report(thread, {line.value("filename"), !line.is_on("-all"), line.is_on("-overwrite"),
                                       parse_gzip_level(line.value("-gz"))});
}

std::string print_heap(JavaThread&, const CommandLine&) { return describe_heap(); }

std::string collect(JavaThread& thread, const CommandLine&) {
  java_collector.collect_on_request(thread, "Diagnostic Command");
  return {};
}

// JConsole and VisualVM send this, and then connect to the address among the agent properties.
std::string start_local_management(JavaThread& thread, const CommandLine&) {
  load_jdk_module(thread, "jdk.management.agent");
  KnownMethod("jdk/internal/agent/Agent", "startLocalManagementAgent", "()V").call(thread);
  return {};
}

std::string run_finalization(JavaThread& thread, const CommandLine&) {
  KnownMethod("java/lang/System", "runFinalization", "()V").call(thread);
  return {};
}

std::string load_agent(JavaThread& thread, const CommandLine& line) {
  const std::string path = line.value("library"), given = line.value("options");
  if (!path.ends_with(".jar"))
    return jvmti::attach_agent(thread, {path, given.empty() ? std::nullopt : std::optional(given), true})
        .text;
  return jvmti::attach_agent(thread, {"instrument", given.empty() ? path : path + "=" + given, false}).text;
}

std::string print_counters(JavaThread& thread, const CommandLine&) {
  sample_counters(thread);
  const BlockedScope blocked(thread);
  return counters::print_all();
}

std::string print_threads(JavaThread& thread, const CommandLine& line) {
  return management::dump_threads_as_text(thread, line.is_on("-l"));
}

// The JDK writes this dump, which is the one that has virtual threads.
std::string dump_threads_to_file(JavaThread& thread, const CommandLine& line) {
  const KnownMethod dump("jdk/internal/vm/ThreadDumper",
                         line.value("-format") == "json" ? "dumpThreadsToJson" : "dumpThreads",
                         "(Ljava/lang/String;Z)[B");
  const Root path(thread, new_string(thread, with_process_id(line.value("filepath"))));
  const Ref message = dump.call<Ref>(thread, path, line.is_on("-overwrite"));
  return {message->elements<char>(), static_cast<size_t>(message->length)};
}

std::string print_command_line(JavaThread&, const CommandLine&) {
  return fmt::format("VM Arguments:\njvm_args: {}\njava_command: {}\njava_class_path (initial): {}\n",
                     vm_arguments(), initial_property("sun.java.command"),
                     initial_property("java.class.path"));
}

std::string print_flags(JavaThread&, const CommandLine& line) {
  return line.is_on("-all") ? flag_table() : changed_flags();
}

std::string change_flag(JavaThread&, const CommandLine& line) {
  const std::string failure =
      set_flag_from_text(line.value("name"), line.value("value"), FlagOrigin::management);
  return failure.empty() ? failure : failure + "\n";
}

std::string list_logs() {
  std::string text = "Log output configuration:\n";
  for (size_t index = 0; const LogOutput& output : open_log_outputs())
    text += fmt::format(" #{}: {}\n", index++, describe_log_output(output));
  return text;
}

std::string configure_logs(JavaThread& thread, const CommandLine& line) {
  const BlockedScope blocked(thread);
  if (line.is_on("list")) return list_logs();
  if (line.is_on("rotate")) {
    rotate_logs();
    return {};
  }
  const std::string specification = fmt::format("{}:\"{}\":{}:{}", line.value("what"), line.value("output"),
                                                line.value("decorators"), line.value("output_options"));
  if (!line.is_on("disable") && specification == ":\"\"::") throw CommandError{"VM.log needs an argument."};
  try {
    std::vector<LogOutput> outputs = open_log_outputs();
    const SilentSelections silent = configure_log(outputs, line.is_on("disable") ? "disable" : specification);
    open_logs(outputs);
    return silent.selections.empty()
               ? ""
               : fmt::format("Fermata logs nothing for {}\n", join(silent.selections, ','));
  } catch (const StartupError& error) {
    throw CommandError{error.message};
  }
}

std::string print_safepoints(JavaThread& thread, const CommandLine&) { return summarize_stops(thread); }
std::string print_properties(JavaThread& thread, const CommandLine&) {
  return serialized_properties(thread, false);
}

std::string print_uptime(JavaThread&, const CommandLine&) {
  return fmt::format("{:.3f} s\n", static_cast<double>(uptime_nanoseconds()) / 1e9);
}

std::string print_version(JavaThread& thread, const CommandLine&) {
  return fmt::format("{} version {}\nJDK {}\n", initial_property("java.vm.name"),
                     initial_property("java.vm.version"), java_version(thread));
}

std::string help(JavaThread&, const CommandLine& line);

struct Command {
  std::string_view name, syntax, summary;
  std::string (*run)(JavaThread&, const CommandLine&);
  bool Release::*needs = nullptr;

  bool exists() const { return needs == nullptr || jdk_release().*needs; }
};

constexpr Command commands[] = {
    {"GC.class_histogram", "[-all] [-parallel=N]",
     "Counts the reachable objects by class. Collects first, unless -all is given.", print_histogram},
    {"GC.heap_dump", "[-all] [-gz=LEVEL] [-overwrite] <filename>",
     "Writes the reachable objects to an HPROF file. Collects first, unless -all is given.", dump},
    {"GC.heap_info", "", "Shows the size and use of each generation.", print_heap},
    {"GC.run", "", "Collects the whole heap.", collect},
    {"GC.run_finalization", "", "Calls System.runFinalization().", run_finalization},
    {"JVMTI.agent_load", "<library> [<options>]", "Loads a native agent, or a Java agent from its jar.",
     load_agent},
    {"ManagementAgent.start_local", "", "Starts the JMX agent for tools on this machine.",
     start_local_management},
    {"PerfCounter.print", "", "Shows the performance counters.", print_counters},
    {"Thread.dump_to_file", "[-overwrite] [-format=plain|json] <filepath>",
     "Writes the stacks of platform and virtual threads to a file.", dump_threads_to_file,
     &Release::has_virtual_threads},
    {"Thread.print", "[-l] [-e]",
     "Shows every thread's stack and any deadlocks; with -l, the java.util.concurrent locks too.",
     print_threads},
    {"VM.command_line", "", "Shows how the VM was started.", print_command_line},
    {"VM.flags", "[-all]", "Shows the flags that were given, worked out or set; with -all, every flag.",
     print_flags},
    {"VM.log",
     "[what=SELECTIONS] [output=NAME] [decorators=LIST] [output_options=LIST] [disable] [list] [rotate]",
     "Changes the logs, with the parts of an -Xlog option.", configure_logs},
    {"VM.safepoints", "", "Shows the times of stops by operation, and the threads that held them up most.",
     print_safepoints},
    {"VM.set_flag", "<name> [<value>]", "Sets a flag that VM.flags -all calls manageable.", change_flag},
    {"VM.system_properties", "", "Shows the system properties.", print_properties},
    {"VM.uptime", "", "Shows how long the VM has run.", print_uptime},
    {"VM.version", "", "Shows the versions of the VM and of the JDK.", print_version},
    {"help", "[-all] [<command>]", "Lists the commands, or explains one.", help},
};

const Command& command_named(std::string_view name) {
  const Command* command = std::ranges::find(commands, name, &Command::name);
  if (command == std::end(commands) || !command->exists()) throw CommandError{"Unknown diagnostic command"};
  return *command;
}

std::string help(JavaThread&, const CommandLine& line) {
  if (const std::string name = line.value("command"); !name.empty()) {
    const Command& command = command_named(name);
    return fmt::format("{0}\n{1}\n\nSyntax : {0} {2}\n", command.name, command.summary, command.syntax);
  }
  std::string text = "The following commands are available:\n";
  for (const Command& command : commands) {
    if (!command.exists()) continue;
    text += fmt::format("{}\n", command.name);
    if (line.is_on("-all")) text += fmt::format("\t{}\n\n", command.summary);
  }
  return text + "\nFor more information about a specific command use 'help <command>'.\n";
}

}  // namespace

std::string run_commands(JavaThread& thread, std::string_view lines) {
  std::string text;
  for (const std::string_view line : split(lines, "\n")) {
    std::optional<std::vector<std::string>> parsed = split_words(line);
    if (!parsed) throw CommandError{"A quote is not closed"};
    std::vector<std::string>& words = *parsed;
    if (words.empty() || words[0].starts_with('#')) continue;
    const Command& command = command_named(words[0]);
    words.erase(words.begin());
    text += command.run(thread, CommandLine(command.syntax, words));
  }
  return text;
}

std::string serialized_properties(JavaThread& thread, bool for_tools) {
  const KnownMethod serialize(
      "jdk/internal/vm/VMSupport",
      for_tools ? "serializeAgentPropertiesToByteArray" : "serializePropertiesToByteArray", "()[B");
  const Ref bytes = serialize.call<Ref>(thread);
  return {bytes->elements<char>(), static_cast<size_t>(bytes->length)};
}

}  // namespace fermata::vm::service
