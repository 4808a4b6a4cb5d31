#include "service/attach/command_line.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/plain_text.hpp"

namespace fermata::vm::service {

CommandLine::CommandLine(std::string_view syntax, const std::vector<std::string>& words) {
  std::vector<std::string_view> options, positions;
  size_t required = 0;
  for (const std::string_view part : split(syntax, " ")) {
    (part.find('<') != std::string_view::npos ? positions : options).push_back(split(part, "[]<>=").front());
    if (part.starts_with('<')) ++required;
  }
  size_t given = 0;
  for (const std::string& word : words) {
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

int parse_gzip_level(std::string_view text) {
  if (text.empty()) return 0;
  const std::optional<int> level = parse_number<int>(text);
  if (!level || *level < 1 || *level > 9)
    throw CommandError{fmt::format("Compression level out of range (1-9): {}", text)};
  return *level;
}

}  // namespace fermata::vm::service
