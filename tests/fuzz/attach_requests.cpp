// An attach request, as far as it is parsed before anything is done: its frame, and a jcmd line's arguments.
#include "logging/log_setup.hpp"
#include "service/attach/request.hpp"
#include "service/commands/command_line.hpp"
#include "support/plain_text.hpp"
#include "target.hpp"

namespace fermata::fuzz {
namespace {

using namespace vm::service;

// One of each shape that the commands have.
constexpr std::string_view syntaxes[] = {"", "[-all] [-gz=LEVEL] [-overwrite] <filename>", "<name> [<value>]",
                                         "[what=SELECTIONS] [output=NAME] [disable]", "[<arguments>...]"};

void try_line(std::string_view text, std::string_view syntax) {
  try {
    take_command_name(text);
    const CommandLine line(syntax, text);
    const int level = parse_gzip_level(line.value("-gz"));
    require(level >= 0 && level <= 9, "a level is in range");
    std::vector<vm::LogOutput> logs = vm::default_log_outputs();
    if (!line.is_on("disable")) configure_log(logs, line.value("what") + ":" + line.value("output"));
  } catch (const CommandError& error) {
    require(!error.message.empty(), "a refusal has a message");
  } catch (const vm::StartupError& error) {
    require(!error.message.empty(), "a refusal has a message");
  }
}

}  // namespace

void try_input(std::string_view input) {
  const std::string_view first_part = input.substr(0, input.size() / 2);
  if (refuse_request(input)) return;
  require(!refuse_request(first_part), "a request is not refused for coming in parts");
  const std::optional<Request> request = parse_request(input);
  if (const std::optional<Request> early = parse_request(first_part))
    require(request && early->arguments == request->arguments, "later bytes do not change a request");
  if (!request) return;
  for (const std::string_view line : vm::split(request->arguments[0], "\n")) {
    for (const std::string_view syntax : syntaxes) try_line(line, syntax);
  }
}

}  // namespace fermata::fuzz
