// The -XX flags as tools see them: jinfo, jcmd and HotSpotDiagnosticMXBean. flag_bindings.hpp says which
// there are. Any thread may call these, in any state.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace fermata::vm {

enum class FlagOrigin : uint8_t {
  by_default,
  command_line,
  management,
  environment,
  flags_file,
  ergonomic,
  attach,
  image  // The options that jlink has put into the JDK.
};

using FlagValue = std::variant<bool, int32_t, size_t, double, std::string>;

struct FlagRange {
  int64_t least = 0;
  size_t most = INT64_MAX;
};

struct Flag {
  std::string_view type;  // HotSpot's name for it. A "ccstrlist" has a line for each time that it was given.
  std::string name;
  FlagValue value;
  FlagRange range;
  bool is_writeable = false;
  FlagOrigin origin = FlagOrigin::by_default;
  bool was_given = false;  // On the command line, though its value may have been adjusted or set since.

  // Empty unless the text is a value of this flag's type.
  std::optional<FlagValue> parse(std::string_view text) const;
  bool allows(const FlagValue& candidate) const;
  // As on the command line, such as "-XX:+UsePerfData".
  std::string as_option() const;
};

// At start-up. They are sorted by name.
void publish_flags(std::vector<Flag> flags);

std::vector<Flag> all_flags();
// Without the lock or a copy. A value may change meanwhile, so the caller must survive a fault.
const std::vector<Flag>& flags_for_crash_report();
std::optional<Flag> find_flag(std::string_view name);
// The VM reads the writeable flags through this, and the others from `options`.
template <typename T>
T flag_value(std::string_view name) {
  return std::get<T>(find_flag(name).value().value);
}

// A line for each, in the columns of HotSpot's -XX:+PrintFlagsFinal.
std::string flag_table();
// Those that do not have their defaults, as options on one line.
std::string changed_flags();

// Each returns why it cannot be done, or empty text. The value has the flag's type.
std::string set_flag(std::string_view name, const FlagValue& value, FlagOrigin origin);
std::string set_flag_from_text(std::string_view name, std::string_view text, FlagOrigin origin);

}  // namespace fermata::vm
