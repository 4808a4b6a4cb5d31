// The arguments of one diagnostic command.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace fermata::vm::service {

// The user's mistake.
struct CommandError {
  std::string message;
};

enum class CommandSource : uint8_t { socket, bean };

// One word of a syntax, which is what help shows: "[-all] [-gz=N] <filename> [<options>]".
struct Parameter {
  std::string_view name;  // Such as "-gz" or "filename".
  bool is_positional, is_required, takes_value;
};
std::vector<Parameter> parameters_of(std::string_view syntax);

// The syntax of a command that parses CommandLine::text itself.
constexpr std::string_view free_syntax = "[<arguments>...]";

// Removes the first word, and leaves the arguments.
std::string_view take_command_name(std::string_view& line);

class CommandLine {
 public:
  // `text` must outlast this. Throws CommandError.
  CommandLine(std::string_view syntax, std::string_view text, CommandSource source = CommandSource::socket,
              std::string_view name = {});

  // By the parameter's name. Empty if it was not given.
  std::string value(const std::string& name) const;
  bool is_on(const std::string& name) const;
  // For an option such as "scale=MB": the bytes in that unit, or `usual` if it was not given.
  size_t unit(const std::string& name, size_t usual) const;

  std::string_view name() const { return name_; }  // Of the command.
  std::string_view text() const { return text_; }  // All the arguments, as they were typed.
  CommandSource source() const { return source_; }

 private:
  std::string_view name_, text_;
  CommandSource source_;
  std::map<std::string, std::string> values_;
};

// 0 for empty text.
int parse_gzip_level(std::string_view text);

}  // namespace fermata::vm::service
