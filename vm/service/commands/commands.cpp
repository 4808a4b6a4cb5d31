#include "service/commands/commands.hpp"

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
#include "service/commands/class_reports.hpp"
#include "service/commands/code_reports.hpp"
#include "service/commands/management_agent.hpp"
#include "service/commands/native_memory.hpp"
#include "service/commands/process_reports.hpp"
#include "service/facts/vm_counters.hpp"
#include "service/facts/vm_identity.hpp"
#include "service/heap_inspection/heap_reports.hpp"
#include "service/recorder/commands.hpp"
#include "service/stops/summary.hpp"
#include "support/clocks.hpp"
#include "support/plain_text.hpp"
#include "support/utc_time.hpp"

namespace fermata::vm::service {
namespace {

InspectionManner manner_of(const CommandLine& line) {
  return line.is_on("-stop") ? InspectionManner::in_stop : InspectionManner::beside_program;
}

std::string print_histogram(JavaThread& thread, const CommandLine& line) {
  return class_histogram(thread, !line.is_on("-all"), manner_of(line));
}

std::string dump(JavaThread& thread, const CommandLine& line) {
  return dump_heap_and_report(thread, {line.value("filename"), !line.is_on("-all"), line.is_on("-overwrite"),
                                       parse_gzip_level(line.value("-gz")), manner_of(line)});
}

std::string print_heap(JavaThread&, const CommandLine&) { return describe_heap(); }

std::string collect(JavaThread& thread, const CommandLine&) {
  java_collector.collect_on_request(thread, "Diagnostic Command");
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

std::string ask_agents_for_dump(JavaThread& thread, const CommandLine&) {
  jvmti::request_data_dump(thread);
  return {};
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

std::string print_uptime(JavaThread&, const CommandLine& line) {
  const std::string date = line.is_on("-date") ? fmt::format("{}: ", UtcTime().text()) : "";
  return fmt::format("{}{:.3f} s\n", date, static_cast<double>(uptime_nanoseconds()) / 1e9);
}

std::string print_version(JavaThread& thread, const CommandLine&) {
  return fmt::format("{} version {}\nJDK {}\n", initial_property("java.vm.name"),
                     initial_property("java.vm.version"), java_version(thread));
}

std::string help(JavaThread&, const CommandLine& line);

using enum CommandAccess;

// Sorted by name, as help lists them. Where HotSpot's command takes no arguments, the syntax must be empty:
// that decides the signature of the bean's operation.
constexpr Command recorder_command(std::string_view name, std::string_view summary,
                                   bool Release::*needs = nullptr) {
  const auto run = [](JavaThread& thread, const CommandLine& line) {
    return recorder::run_command(thread, line.name(), line.text());
  };
  return {name, free_syntax, summary, run, controls, needs, recorder::explain_command};
}

constexpr Command commands[] = {
    {"Compiler.codecache", "", "Shows the size and use of the code cache.", print_code_cache},
    {"Compiler.codelist", "", "Lists the compiled methods.", print_code_list},
    {"Compiler.perfmap", "[<filename>]",
     "Writes the names of compiled code for perf, to /tmp/perf-PID.map as a rule.", write_perf_map, controls},
    {"Compiler.queue", "", "Lists the methods that wait to be compiled.", print_compile_queue},
    {"GC.class_histogram", "[-all] [-parallel=N] [-stop]",
     "Counts the reachable objects by class. Collects first, unless -all is given. With -stop the program "
     "stands still meanwhile, which needs less memory.",
     print_histogram},
    {"GC.finalizer_info", "", "Counts the objects that wait for their finalizers, by class.",
     print_finalizer_queue},
    {"GC.heap_dump", "[-all] [-gz=LEVEL] [-overwrite] [-parallel=N] [-stop] <filename>",
     "Writes the reachable objects to an HPROF file. Collects first, unless -all is given. With -stop the "
     "program stands still meanwhile, which needs less memory.",
     dump, socket_only},
    {"GC.heap_info", "", "Shows the size and use of each generation.", print_heap},
    {"GC.run", "", "Collects the whole heap.", collect},
    {"GC.run_finalization", "", "Calls System.runFinalization().", run_finalization},
    recorder_command("JFR.check", "Shows the recordings."),
    recorder_command("JFR.configure", "Shows or changes the settings of Flight Recorder."),
    recorder_command("JFR.dump", "Writes a recording to a file."),
    recorder_command("JFR.start", "Starts a recording."),
    recorder_command("JFR.stop", "Stops a recording."),
    recorder_command("JFR.view", "Shows a table of what has been recorded.", &Release::has_recorder_views),
    {"JVMTI.agent_load", "<library> [<options>]", "Loads a native agent, or a Java agent from its jar.",
     load_agent, controls},
    {"JVMTI.data_dump", "", "Sends agents the event DataDumpRequest.", ask_agents_for_dump},
    {"ManagementAgent.start", management_agent_syntax,
     "Starts the JMX agent for remote tools. Each option is a property, without com.sun.management.",
     start_remote_management, socket_only},
    {"ManagementAgent.start_local", "", "Starts the JMX agent for tools on this machine.",
     start_local_management, socket_only},
    {"ManagementAgent.status", "", "Shows where the JMX agents listen.", print_management_status,
     socket_only},
    {"ManagementAgent.stop", "", "Stops the JMX agent for remote tools.", stop_remote_management,
     socket_only},
    {"PerfCounter.print", "", "Shows the performance counters.", print_counters},
    {"System.native_heap_info", "", "Shows what malloc_info(3) says.", print_native_heap},
    {"System.trim_native_heap", "", "Gives malloc's free memory back to the kernel.", trim_native_heap,
     controls},
    {"Thread.dump_to_file", "[-overwrite] [-format=plain|json] <filepath>",
     "Writes the stacks of platform and virtual threads to a file.", dump_threads_to_file, controls,
     &Release::has_virtual_threads},
    {"Thread.print", "[-l] [-e]",
     "Shows every thread's stack and any deadlocks; with -l, the java.util.concurrent locks too.",
     print_threads},
    {"VM.class_hierarchy", "[-i] [-s] [<classname>]",
     "Shows all classes as a tree, or one with its superclasses. -s adds its subclasses, and -i interfaces.",
     print_class_hierarchy},
    {"VM.classloader_stats", "", "Shows the classes and the metadata of each class loader.",
     print_loader_statistics},
    {"VM.classloaders", "[show-classes] [verbose] [fold]", "Shows the class loaders as a tree.",
     print_loader_tree},
    {"VM.command_line", "", "Shows how the VM was started.", print_command_line},
    {"VM.dynlibs", "", "Shows the process's memory map, and so its libraries.", print_memory_map},
    {"VM.flags", "[-all]", "Shows the flags that were given, worked out or set; with -all, every flag.",
     print_flags},
    {"VM.info", "", "Shows what a crash report says of the VM, the process and the machine.", print_vm_info},
    {"VM.log",
     "[what=SELECTIONS] [output=NAME] [decorators=LIST] [output_options=LIST] [disable] [list] [rotate]",
     "Changes the logs, with the parts of an -Xlog option.", configure_logs, controls},
    {"VM.metaspace", "[basic] [show-loaders] [show-classes] [scale=1|KB|MB|GB]",
     "Shows the use and the limits of class metadata.", print_metaspace},
    {"VM.native_memory", "[summary] [detail] [baseline] [summary.diff] [detail.diff] [scale=1|KB|MB|GB]",
     "Shows the process's memory by purpose, or its change since a baseline. Needs -XX:NativeMemoryTracking.",
     print_native_memory},
    {"VM.safepoints", "", "Shows the times of stops by operation, and the threads that held them up most.",
     print_safepoints},
    {"VM.set_flag", "<name> [<value>]", "Sets a flag that VM.flags -all calls manageable.", change_flag,
     controls},
    {"VM.stringtable", "", "Shows the size of the table of interned strings.", print_string_table},
    {"VM.system_properties", "", "Shows the system properties.", print_properties, reads_properties},
    {"VM.uptime", "[-date]", "Shows how long the VM has run.", print_uptime},
    {"VM.version", "", "Shows the versions of the VM and of the JDK.", print_version},
    {"help", "[-all] [<command>]", "Lists the commands, or explains one.", help},
};

std::string help(JavaThread& thread, const CommandLine& line) {
  if (const std::string name = line.value("command"); !name.empty()) {
    const Command& command = command_named(name, line.source());
    return fmt::format("{}\n{}\n\n{}", command.name, command.summary,
                       command.explain != nullptr
                           ? command.explain(thread, command.name)
                           : fmt::format("Syntax : {} {}\n", command.name, command.syntax));
  }
  std::string text = "The following commands are available:\n";
  for (const Command* command : commands_for(line.source())) {
    text += fmt::format("{}\n", command->name);
    if (line.is_on("-all")) text += fmt::format("\t{}\n\n", command->summary);
  }
  return text + "\nFor more information about a specific command use 'help <command>'.\n";
}

}  // namespace

std::vector<const Command*> commands_for(CommandSource source) {
  std::vector<const Command*> offered;
  for (const Command& command : commands) {
    if ((command.needs == nullptr || jdk_release().*command.needs) &&
        (source == CommandSource::socket || command.access != socket_only))
      offered.push_back(&command);
  }
  return offered;
}

const Command& command_named(std::string_view name, CommandSource source) {
  for (const Command* command : commands_for(source)) {
    if (command->name == name) return *command;
  }
  throw CommandError{"Unknown diagnostic command"};
}

std::string run_command(JavaThread& thread, std::string_view line, CommandSource source) {
  const std::string_view name = take_command_name(line);
  if (name.empty() || name.starts_with('#')) return {};
  const Command& command = command_named(name, source);
  const LocalScope scope(thread);
  return command.run(thread, CommandLine(command.syntax, line, source, command.name));
}

std::string serialized_properties(JavaThread& thread, bool for_tools) {
  const KnownMethod serialize(
      "jdk/internal/vm/VMSupport",
      for_tools ? "serializeAgentPropertiesToByteArray" : "serializePropertiesToByteArray", "()[B");
  const Ref bytes = serialize.call<Ref>(thread);
  return {bytes->elements<char>(), static_cast<size_t>(bytes->length)};
}

}  // namespace fermata::vm::service
