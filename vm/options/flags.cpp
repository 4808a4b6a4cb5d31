#include "options/flags.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "support/basics.hpp"
#include "support/locks.hpp"
#include "support/plain_text.hpp"
#include "support/text.hpp"

namespace fermata::vm {
namespace {

std::vector<Flag>& flags = immortal<std::vector<Flag>>();
// Guards their values and origins. The list itself never changes.
constinit Mutex<LockRank::flags> flags_lock;

Flag* flag_named(std::string_view name) {
  const auto found = std::ranges::lower_bound(flags, name, std::less(), &Flag::name);
  return found != flags.end() && found->name == name ? &*found : nullptr;
}

std::string as_text(const FlagValue& value) {
  if (const double* number = std::get_if<double>(&value)) return fmt::format("{:f}", *number);
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string describe_origin(const Flag& flag) {
  constexpr const char* names[] = {"default",     "command line", "management", "environment",
                                   "config file", "ergonomic",    "attach",     "jimage"};
  const bool was_adjusted = flag.was_given && flag.origin == FlagOrigin::ergonomic;
  return fmt::format("{{{}{}}}", was_adjusted ? "command line, " : "",
                     names[static_cast<size_t>(flag.origin)]);
}

std::optional<bool> parse_boolean(const std::string& text) {
  if (text == "1" || strcasecmp(text.c_str(), "true") == 0) return true;
  if (text == "0" || strcasecmp(text.c_str(), "false") == 0) return false;
  return std::nullopt;
}

std::optional<int32_t> parse_integer(std::string_view text) {
  const bool is_negative = take_prefix(text, "-");
  const std::optional<size_t> size = parse_size(text);
  if (!size || *size > INT32_MAX) return std::nullopt;
  return static_cast<int32_t>(*size) * (is_negative ? -1 : 1);
}

// Needs flags_lock.
bool keeps_order(std::string_view name, const FlagValue& value) {
  constexpr std::pair<std::string_view, std::string_view> lower_and_upper[] = {
      {"MinHeapFreeRatio", "MaxHeapFreeRatio"}, {"SoftMaxHeapSize", "MaxHeapSize"}};
  const auto value_of = [&](std::string_view each) { return each == name ? value : flag_named(each)->value; };
  return std::ranges::all_of(lower_and_upper, [&](const auto& pair) {
    return (name != pair.first && name != pair.second) || value_of(pair.first) <= value_of(pair.second);
  });
}

std::string why_not_writeable(std::string_view name) {
  const Flag* flag = flag_named(name);
  if (flag == nullptr) return fmt::format("flag {} does not exist", name);
  return flag->is_writeable ? "" : fmt::format("flag '{}' cannot be changed", name);
}

}  // namespace

std::optional<FlagValue> Flag::parse(std::string_view text) const {
  if (std::holds_alternative<bool>(value)) return parse_boolean(std::string(text));
  if (std::holds_alternative<int32_t>(value)) return parse_integer(text);
  if (std::holds_alternative<double>(value)) return parse_number<double>(text);
  if (std::holds_alternative<std::string>(value)) return std::string(text);
  const std::optional<size_t> size = parse_size(text);
  return size ? size : parse_number<size_t>(text);
}

bool Flag::allows(const FlagValue& candidate) const {
  const auto is_within = [&](auto number) {
    return std::cmp_greater_equal(number, range.least) && std::cmp_less_equal(number, range.most);
  };
  if (const auto* number = std::get_if<int32_t>(&candidate)) return is_within(*number);
  if (const auto* number = std::get_if<size_t>(&candidate)) return is_within(*number);
  const auto* number = std::get_if<double>(&candidate);
  return number == nullptr ||
         (*number >= static_cast<double>(range.least) && *number <= static_cast<double>(range.most));
}

std::string Flag::as_option() const {
  if (const bool* is_on = std::get_if<bool>(&value)) return fmt::format("-XX:{}{}", *is_on ? '+' : '-', name);
  const std::string prefix = fmt::format("-XX:{}=", name);
  std::string option = prefix;
  for (const char letter : as_text(value))
    option += letter == '\n' && type == "ccstrlist" ? ' ' + prefix : std::string(1, letter);
  return option;
}

void publish_flags(std::vector<Flag> sorted) { flags = std::move(sorted); }

std::vector<Flag> all_flags() {
  const std::lock_guard lock(flags_lock);
  return flags;
}

const std::vector<Flag>& flags_for_crash_report() { return flags; }

std::optional<Flag> find_flag(std::string_view name) {
  const Flag* flag = flag_named(name);
  const std::lock_guard lock(flags_lock);
  return flag != nullptr ? std::optional(*flag) : std::nullopt;
}

std::string flag_table() {
  std::string text = "[Global flags]\n";
  for (const Flag& flag : all_flags()) {
    const std::string value = replace_all(as_text(flag.value), '\n', ' ');
    text += fmt::format("{:>9} {:<40} = {:<30} {:>20} {}\n", flag.type, flag.name, value,
                        flag.is_writeable ? "{manageable}" : "{product}", describe_origin(flag));
  }
  return text;
}

std::string changed_flags() {
  std::string text;
  for (const Flag& flag : all_flags()) {
    if (flag.origin != FlagOrigin::by_default) text += flag.as_option() + ' ';
  }
  return text + '\n';
}

std::string set_flag(std::string_view name, const FlagValue& value, FlagOrigin origin) {
  if (std::string reason = why_not_writeable(name); !reason.empty()) return reason;
  Flag& flag = *flag_named(name);
  const std::lock_guard lock(flags_lock);
  FERMATA_VM_ASSERT(value.index() == flag.value.index());
  if (!flag.allows(value))
    return fmt::format("{} error: must have value in range [{}...{}]", name, flag.range.least,
                       flag.range.most);
  if (!keeps_order(name, value)) return fmt::format("{} error: value violates its flag's constraint.", name);
  flag.value = value;
  flag.origin = origin;
  return {};
}

std::string set_flag_from_text(std::string_view name, std::string_view text, FlagOrigin origin) {
  if (std::string reason = why_not_writeable(name); !reason.empty()) return reason;
  if (text.empty()) return "flag value is missing";
  const Flag flag = find_flag(name).value();
  if (const std::optional<FlagValue> value = flag.parse(text)) return set_flag(name, *value, origin);
  return fmt::format("flag value must be {}", flag.type == "bool"     ? "a boolean (1/0 or true/false)"
                                              : flag.type == "double" ? "a number"
                                                                      : "an integer");
}

}  // namespace fermata::vm
