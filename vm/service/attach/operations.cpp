#include "service/attach/operations.hpp"

#include <fmt/core.h>

#include <cstring>

#include "natives/management/thread_dump.hpp"
#include "options/flags.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "service/agents/agents.hpp"
#include "service/commands/commands.hpp"
#include "service/heap_inspection/dump_file.hpp"
#include "service/heap_inspection/heap_reports.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm::service {
namespace {

bool asks_for_live(const std::string& argument) {
  if (argument.empty()) return true;
  if (argument != "-live" && argument != "-all") throw CommandError{"Invalid argument: " + argument};
  return argument == "-live";
}

std::string inspect_heap(JavaThread& thread, const Arguments& arguments) {
  std::string histogram = class_histogram(thread, asks_for_live(arguments[0]));
  const std::string& path = arguments[1];
  if (path.empty()) return histogram;
  const BlockedScope blocked(thread);
  DumpFile file(path, false, 0);
  file.write(histogram);
  file.close();
  if (file.error() != 0)
    throw CommandError{fmt::format("Cannot write {}: {}", path, std::strerror(file.error()))};
  return fmt::format("Heap inspection file created: {}\n", path);
}

std::string dump(JavaThread& thread, const Arguments& arguments) {
  if (arguments[0].empty()) throw CommandError{"No dump file specified"};
  return dump_heap_and_report(thread, {.path = arguments[0],
                                       .collects_first = asks_for_live(arguments[1]),
                                       .gzip_level = parse_gzip_level(arguments[2])});
}

std::string run_commands(JavaThread& thread, std::string_view lines) {
  std::string text;
  for (const std::string_view line : split(lines, "\n"))
    text += run_command(thread, line, CommandSource::socket);
  return text;
}

Reply run(JavaThread& thread, std::string_view name, const Arguments& arguments) {
  if (name == "jcmd") return {0, run_commands(thread, arguments[0])};
  if (name == "threaddump")
    return {0, management::dump_threads_as_text(thread, arguments[0].find("-l") != std::string::npos)};
  if (name == "inspectheap") return {0, inspect_heap(thread, arguments)};
  if (name == "dumpheap") return {0, dump(thread, arguments)};
  if (name == "properties") return {0, serialized_properties(thread, false)};
  if (name == "agentProperties") return {0, serialized_properties(thread, true)};
  if (name == "load") {
    auto [was_loaded, text] =
        jvmti::attach_agent(thread, {arguments[0], arguments[2], arguments[1] == "true"});
    return {was_loaded ? 0 : Reply::failed, std::move(text)};
  }
  if (name == "datadump") {
    jvmti::request_data_dump(thread);
    return {};
  }
  if (name == "printflag") {
    const std::optional<Flag> flag = find_flag(arguments[0]);
    return {0, (flag ? flag->as_option() : fmt::format("no such flag '{}'", arguments[0])) + "\n"};
  }
  if (name == "setflag") {
    const std::string failure = set_flag_from_text(arguments[0], arguments[1], FlagOrigin::attach);
    return failure.empty() ? Reply{} : Reply{Reply::failed, failure + "\n"};
  }
  return {Reply::failed, fmt::format("Operation {} not recognized!\n", name)};
}

}  // namespace

Reply run_attach_operation(JavaThread& thread, const Request& request) {
  const LocalScope scope(thread);
  try {
    return run(thread, request.operation, request.arguments);
  } catch (const CommandError& error) {
    return {Reply::failed, fmt::format("java.lang.IllegalArgumentException: {}\n", error.message)};
  } catch (const JavaException&) {
    return {Reply::failed, describe_throwable(take_pending_exception(thread)) + "\n"};
  }
}

}  // namespace fermata::vm::service
