// Parses -Xlog[:[selections][:[output][:[decorators][:output options]]]].
#include "logging/log_setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "platform/release.hpp"
#include "support/hotspot_names.hpp"
#include "support/plain_text.hpp"
#include "support/text.hpp"

namespace fermata::vm {
namespace {

[[noreturn]] void refuse(std::string_view what, std::string_view text) {
  throw StartupError{fmt::format("Invalid {} '{}'", what, text)};
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  return lower;
}

// A colon between double quotes belongs to a file name.
std::string take_part(std::string_view& text) {
  std::string part;
  for (bool quoted = false; !text.empty();) {
    const char next = text.front();
    text.remove_prefix(1);
    if (next == ':' && !quoted) break;
    if (next == '"') {
      quoted = !quoted;
    } else {
      part += next;
    }
  }
  return part;
}

// One "tag[+tag...][*][=level]", in either case. False if it turns on nothing that this VM logs.
bool select(LogOutput& output, std::string_view given) {
  const std::string lower = lower_case(given);
  std::string_view selection = lower;
  std::string_view tag_text = take_until(selection, '=');
  const auto* level_name = std::ranges::find(log_level_names, selection.empty() ? "info" : selection);
  if (level_name == log_level_names.end()) refuse("level", selection);
  const auto level = static_cast<LogLevel>(level_name - log_level_names.begin());
  const bool is_all = tag_text == "all", is_wildcard = is_all || tag_text.ends_with('*');
  if (tag_text.ends_with('*')) tag_text.remove_suffix(1);
  const std::vector<std::string_view> tags = split(is_all ? "" : tag_text, "+");
  if (tags.empty() && !is_all) refuse("tag", tag_text);
  for (const std::string_view tag : tags) {
    if (!hotspot::lists(hotspot::log_tags, tag) && !hotspot::lists(jdk_release().log_tags, tag))
      refuse("tag", tag);
  }
  bool has_matched = false;
  for (size_t topic = 0; topic < log_topics.size(); ++topic) {
    const std::vector<std::string_view> own = split(log_topics[topic].tags, ",");
    const auto is_own = [&](std::string_view tag) { return std::ranges::find(own, tag) != own.end(); };
    if (own.empty() || !std::ranges::all_of(tags, is_own) || !(is_wildcard || tags.size() == own.size()))
      continue;
    output.topics[topic] = log_topics[topic].level >= level;
    has_matched = true;
  }
  return has_matched || level >= LogLevel::warning;
}

// The long and the short name of each Decorator.
constexpr std::array<std::string_view, Decorators().size()> decorator_names{
    " time t ",          " utctime utc ",  " uptime u ",       " timemillis tm ",
    " uptimemillis um ", " timenanos tn ", " uptimenanos un ", " hostname hn ",
    " pid p ",           " tid ti ",       " level l ",        " tags tg "};

Decorators parse_decorators(std::string_view given) {
  const std::string text = lower_case(given);
  Decorators decorators;
  if (text == "none") return decorators;
  for (const std::string_view name :
       split(text.empty() ? std::string_view("uptime,level,tags") : text, ",")) {
    const auto* found = std::ranges::find_if(
        decorator_names, [&](std::string_view both) { return hotspot::lists(both, name); });
    if (found == decorator_names.end()) refuse("decorator", name);
    decorators.set(found - decorator_names.begin());
  }
  return decorators;
}

void parse_rotation(LogOutput& output, std::string_view text) {
  constexpr size_t max_file_count = 1000;
  for (const std::string_view option : split(text, ",")) {
    std::string_view value = option;
    const std::string_view key = take_until(value, '=');
    const std::optional<size_t> number = parse_size(value);
    if (number && key == "filesize") {
      output.file_size = *number;
    } else if (number && key == "filecount" && *number <= max_file_count) {
      output.file_count = *number;
    } else {
      refuse("output option", option);
    }
  }
}

LogOutput& output_named(std::vector<LogOutput>& outputs, std::string name) {
  if (name.empty() || name == "#0") name = "stdout";
  if (name == "#1") name = "stderr";
  if (std::string_view number = name; take_prefix(number, "#")) {
    const std::optional<size_t> index = parse_number<size_t>(number);
    if (!index || *index >= outputs.size()) refuse("output index", name);
    return outputs[*index];
  }
  if (name != "stdout" && name != "stderr" && !name.starts_with("file=")) {
    if (name.find('=') != std::string::npos) refuse("output", name);
    name.insert(0, "file=");
  }
  const auto found = std::ranges::find(outputs, name, &LogOutput::name);
  return found != outputs.end() ? *found : outputs.emplace_back(LogOutput{.name = name});
}

}  // namespace

SilentSelections configure_log(std::vector<LogOutput>& outputs, std::string_view specification) {
  if (specification == "async") return {.are_all = true};
  if (specification == "disable") {
    outputs = {{.name = "stdout"}, {.name = "stderr"}};
    return {};
  }
  const std::string selections = take_part(specification);
  LogOutput& output = output_named(outputs, take_part(specification));
  output.decorators = parse_decorators(take_part(specification));
  parse_rotation(output, take_part(specification));
  if (specification.find_first_not_of(':') != std::string_view::npos) refuse("fifth part", specification);
  const std::vector<std::string_view> all =
      split(selections.empty() ? std::string_view("all") : selections, ",");
  SilentSelections silent;
  for (const std::string_view selection : all) {
    if (!select(output, selection)) silent.selections.emplace_back(selection);
  }
  silent.are_all = silent.selections.size() == all.size();
  return silent;
}

std::vector<LogOutput> default_log_outputs() {
  std::vector<LogOutput> outputs;
  configure_log(outputs, "all=warning:stdout");
  configure_log(outputs, "all=off:stderr");
  return outputs;
}

void add_untagged_topic(std::vector<LogOutput>& outputs, LogTopic topic, bool follows_gc) {
  const auto file = std::ranges::find_if(outputs, [](const LogOutput& output) {
    return output.name.starts_with("file=") && output.topics[static_cast<size_t>(LogTopic::gc)];
  });
  (follows_gc && file != outputs.end() ? *file : output_named(outputs, "stdout"))
      .topics.set(static_cast<size_t>(topic));
}

std::string describe_log_output(const LogOutput& output) {
  std::map<std::string_view, LogLevel> finest;
  for (size_t topic = 0; topic < log_topics.size(); ++topic) {
    const auto& [tags, level] = log_topics[topic];
    if (!output.topics[topic] || tags.empty()) continue;
    LogLevel& known = finest.emplace(tags, level).first->second;
    known = std::min(known, level);
  }
  std::string text = output.name + " all=off";
  for (const auto& [tags, level] : finest)
    text += fmt::format(",{}={}", replace_all(tags, ',', '+'), log_level_names[static_cast<size_t>(level)]);
  char separator = ' ';
  for (size_t index = 0; index < decorator_names.size(); ++index) {
    if (output.decorators[index])
      (text += std::exchange(separator, ',')) += split(decorator_names[index], " ").front();
  }
  if (output.decorators.none()) text += " none";
  if (output.name.starts_with("file="))
    text += fmt::format(" filecount={},filesize={}", output.file_count, output.file_size);
  return text;
}

}  // namespace fermata::vm
