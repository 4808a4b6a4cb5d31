#include "service/commands/command_line.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "support/basics.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm::service {

std::vector<Parameter> parameters_of(std::string_view syntax) {
  std::vector<Parameter> parameters;
  for (const std::string_view word : split(syntax, " ")) {
    const bool is_positional = word.find('<') != std::string_view::npos;
    parameters.push_back({.name = split(word, "[]<>=").front(),
                          .is_positional = is_positional,
                          .is_required = word.starts_with('<'),
                          .takes_value = is_positional || word.find('=') != std::string_view::npos});
  }
  return parameters;
}

std::string_view take_command_name(std::string_view& line) {
  constexpr std::string_view spaces = " \t\r\n\f\v";
  const auto skip_spaces = [&] { line.remove_prefix(std::min(line.size(), line.find_first_not_of(spaces))); };
  skip_spaces();
  const std::string_view name = line.substr(0, line.find_first_of(spaces));
  line.remove_prefix(name.size());
  skip_spaces();
  return name;
}

CommandLine::CommandLine(std::string_view syntax, std::string_view text, CommandSource source,
                         std::string_view name)
    : name_(name), text_(text), source_(source) {
  if (syntax == free_syntax) return;
  const std::optional<std::vector<std::string>> words = split_words(text);
  if (!words) throw CommandError{"A quote is not closed"};
  std::vector<std::string_view> options, positions;
  size_t required = 0;
  for (const Parameter& parameter : parameters_of(syntax)) {
    (parameter.is_positional ? positions : options).push_back(parameter.name);
    if (parameter.is_required) ++required;
  }
  size_t given = 0;
  for (const std::string& word : *words) {
    std::string_view value = word;
    const std::string_view key = take_until(value, '=');
    if (std::ranges::find(options, key) != options.end()) {
      values_[std::string(key)] = key == word ? "true" : value;
    } else if (given < positions.size() && (!word.starts_with('-') || options.empty())) {
      values_[std::string(positions[given])] = key == positions[given] && key != word ? value : word;
      ++given;
    } else {
      throw CommandError{fmt::format("Unknown argument '{}' in diagnostic command.", word)};
    }
  }
  if (given < required) throw CommandError{fmt::format("The argument '{}' is mandatory.", positions[given])};
}

std::string CommandLine::value(const std::string& name) const {
  const auto entry = values_.find(name);
  return entry != values_.end() ? entry->second : "";
}

bool CommandLine::is_on(const std::string& name) const {
  const std::string text = value(name);
  if (!text.empty() && text != "true" && text != "false")
    throw CommandError{fmt::format("The value of '{}' must be true or false, not '{}'.", name, text)};
  return text == "true";
}

size_t CommandLine::unit(const std::string& name, size_t usual) const {
  constexpr std::pair<const char*, size_t> units[] = {{"1", 1},   {"B", 1},    {"K", kib}, {"KB", kib},
                                                      {"M", mib}, {"MB", mib}, {"G", gib}, {"GB", gib}};
  const std::string text = value(name);
  if (text.empty()) return usual;
  for (const auto& [spelling, bytes] : units) {
    if (strcasecmp(text.c_str(), spelling) == 0) return bytes;
  }
  throw CommandError{fmt::format("The value of '{}' must be 1, KB, MB or GB, not '{}'.", name, text)};
}

int parse_gzip_level(std::string_view text) {
  if (text.empty()) return 0;
  const std::optional<int> level = parse_number<int>(text);
  if (!level || *level < 1 || *level > 9)
    throw CommandError{fmt::format("Compression level out of range (1-9): {}", text)};
  return *level;
}

}  // namespace fermata::vm::service
